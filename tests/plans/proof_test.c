/* Proves every algorithm in the catalogue. */
#include "tests/support/rows.h"

#include <stdio.h>

#include "colls/algorithms/catalogue.h"
#include "colls/verify/verify.h"
#include "proto/choice.h"

static struct row {
    const char *name;
    int algorithm;
    char name_text[64];
} rows[MAX_ALGORITHMS];

static void assert_neighbours_lead_to_no_needs(int algorithm) {
    for (int hops = 0; algorithm_info(algorithm)->needs != 0; hops++) {
        assert_in_range(hops, 0, algorithm_count());
        const struct algorithm_info *info = algorithm_info(algorithm);
        algorithm = algorithm_find(info->family, info->neighbour);
        assert_int_not_equal(algorithm, -1);
    }
}

static void is_proven(void **state) {
    const struct row *row = *state;
    assert_true(algorithm_serves(row->algorithm, (struct situation){.participants = 1}));
    assert_neighbours_lead_to_no_needs(row->algorithm);

    struct proof proof = verify_algorithm(row->algorithm, 0);
    if (proof.finding.verdict != VERDICT_PROVEN)
        fail_msg("%d ranks, root %d, radix %d: %s", proof.team.size, proof.team.root,
                 proof.team.radix, proof.finding.text);
    assert_true(proof.cases >= 7); /* The powers of two up to 64. */
}

int main(void) {
    for (int i = 0; i < algorithm_count(); i++) {
        rows[i] = (struct row){.name = rows[i].name_text, .algorithm = i};
        snprintf(rows[i].name_text, sizeof rows[i].name_text, "%s %s",
                 family_name(algorithm_family(i)), algorithm_name(i));
    }
    return rows_run("is_proven", is_proven, rows, algorithm_count(), sizeof rows[0]);
}
