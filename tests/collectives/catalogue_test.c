/* Every algorithm through real daemons, flat and in two levels. */
#include "colls/algorithms/catalogue.h"
#include "tests/support/trial.h"

#include <stdio.h>

static const struct row {
    const char *name;
    const char *placement;
    int radix;
    bool meets_all_needs;
} rows[] = {
    {"4 nodes and 8 ranks", "01231230", 2, true},
    {"5 nodes and 7 ranks, where some give way", "0012340", 3, false},
};

static const struct level {
    const char *in_table;
    const char *in_status;
} levels[] = {{"node", "two_level"}, {"flat", "flat"}};

/* The larger count takes several chunks, with a short one last. */
static void run_family(const struct rank *rank, enum family family, size_t *turn) {
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        if (collectives[collective].family != family)
            continue;
        bool can_pour = collective != COLL_BARRIER && collective != COLL_ALLTOALLW;
        const struct trial trials[] = {
            {collective, .count = 3},
            {collective, COLLD_BFLOAT16, .count = 1201},
            {collective, .op = USER_MATRIX_PRODUCT, .count = 101},
            {collective, COLLD_FLOAT32, .count = 1201, .pours = can_pour ? "s" : NULL},
        };
        for (size_t i = 0; i < ARRAY_LEN(trials); i++, ++*turn) {
            struct trial trial = trial_in_way(trials[i], *turn + *turn / TRIAL_WAYS);
            trial.root = (int)(*turn / 2);
            trial.seed = *turn;
            trial_run(rank, trial);
        }
    }
}

static void run_catalogue(struct rank *rank) {
    const struct row *row = rank->context;
    size_t turn = 0;
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++) {
        for (size_t level = 0; level < ARRAY_LEN(levels); level++) {
            static char choice[128];
            enum family family = algorithm_family(algorithm);
            snprintf(choice, sizeof choice, "%s:%s level=%s radix=%d chunk=4K", family_name(family),
                     algorithm_name(algorithm), levels[level].in_table, row->radix);
            rank_rejoin(rank, choice);
            run_family(rank, family, &turn);
        }
    }
}

static bool has_text(const json_t *object, const char *key, const char *text) {
    return strcmp(json_string_value(json_object_get(object, key)), text) == 0;
}

static bool has_run(const json_t *status, int algorithm, const struct level *level) {
    const json_t *usage = json_object_get(status, "algorithms");
    for (size_t i = 0; i < json_array_size(usage); i++) {
        const json_t *entry = json_array_get(usage, i);
        if (has_text(entry, "collective", family_name(algorithm_family(algorithm))) &&
            has_text(entry, "algorithm", algorithm_name(algorithm)) &&
            has_text(entry, "level", level->in_status))
            return true;
    }
    return false;
}

static void each_algorithm_matches_the_model(void **state) {
    const struct row *row = *state;
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = placement_nodes(row->placement)});
    ranks_run(cluster,
              (struct ranks_options){row->placement, run_catalogue, row, .body_joins = true});
    if (!row->meets_all_needs)
        return;

    json_t *status = node_status(cluster, 0);
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++)
        for (size_t level = 0; level < ARRAY_LEN(levels); level++)
            if (!has_run(status, algorithm, &levels[level]))
                fail_msg("%s:%s did not run at level %s", family_name(algorithm_family(algorithm)),
                         algorithm_name(algorithm), levels[level].in_table);
    json_decref(status);
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, each_algorithm_matches_the_model);
}
