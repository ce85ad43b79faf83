/* What `table check` finds in tables that are well formed. */
#include "colls/select/check.h"
#include "tests/support/rows.h"

#include <stdio.h>

#define REST "\nbcast -> built-in"
#define TAKEN "unreachable: earlier rules take every call that this one matches\n"
#define IMPOSSIBLE "unreachable: no call can meet all of this rule's conditions\n"

static const struct row {
    const char *name;
    const char *rules; /* From line 2. */
    const char *want;
} rows[] = {
    {"ranges that touch", "bcast bytes<=1K -> chain\nbcast bytes>1K -> linear", ""},
    {"a gap of one byte", "bcast bytes<1K -> chain\nbcast bytes>1K -> linear",
     "3 gap: the built-in table chooses for bcast bytes = 1K\n"},
    {"a gap in two traits", "bcast nodes<=8 -> chain\nbcast bytes<=4K -> linear",
     "3 gap: the built-in table chooses for bcast bytes > 4K nodes >= 9\n"},
    {"a gap that is meant", "bcast bytes<1K -> chain" REST, ""},
    {"one node needs no algorithm", "bcast nodes>1 -> chain", ""},
    {"a bcast is always commutative", "bcast commutative -> chain", ""},
    {"chunks leave no gaps", "bcast bytes<1K -> chunk=4K", ""},

    {"behind a wider rule", "bcast -> chain\nbcast bytes<9 -> linear", "3 " TAKEN},
    {"behind two rules together",
     "bcast nodes<9 -> chain\nbcast nodes>8 -> linear\nbcast -> binomial", "4 " TAKEN},
    {"behind its family", "gather -> linear\ngatherv -> linear", "3 " TAKEN},
    {"behind a rule that defers", "any -> built-in\nbcast -> chunk=4K", "3 " TAKEN},
    {"fewer ranks mean fewer nodes", "bcast nodes<=8 -> chain\nbcast ranks<=8 -> linear" REST,
     "3 " TAKEN},
    {"its chunk is still reached", "bcast -> chain\nbcast -> linear chunk=4K", ""},
    {"more nodes than ranks", "bcast nodes>8 ranks<8 -> chain" REST, "2 " IMPOSSIBLE},
    {"no power of two in range", "bcast nodes>4 nodes<8 nodes_power_of_two -> chain" REST,
     "2 " IMPOSSIBLE},
    {"uneven but balanced", "bcast nodes=2 ranks=5 balanced -> chain" REST, "2 " IMPOSSIBLE},
    {"a size that is always 0", "alltoallv bytes>0 -> direct\nalltoallv -> direct",
     "2 " IMPOSSIBLE},
    {"blocks too large for the total",
     "gather ranks=8 block_bytes>1K bytes<=8K -> linear\ngather -> linear", "2 " IMPOSSIBLE},

    {"never commutative", "allreduce commutative=no -> ring\nallreduce -> ring",
     "2 unmet_need: ring needs commutative, which no call of this rule has, so it gives way to "
     "rabenseifner\n"},
    {"never a power of two", "alltoall nodes>4 nodes<8 -> pairwise_xor\nalltoall -> pairwise_xor",
     "2 unmet_need: pairwise_xor needs power_of_two, which no call of this rule has, so it gives "
     "way to pairwise_shift\n"},
    {"flat, the ranks count", "alltoall nodes=3 -> pairwise_xor level=flat\nalltoall -> direct",
     ""},
    {"never even", "allgather nodes=5 -> neighbor_exchange\nallgather -> ring",
     "2 unmet_need: neighbor_exchange needs even, which no call of this rule has, so it gives way "
     "to ring\n"},
    {"never small", "allreduce nodes>64 -> allgather_reduce\nallreduce -> ring",
     "2 unmet_need: allgather_reduce needs small_team, which no call of this rule has, so it gives "
     "way to recursive_doubling\n"},
    {"sizes never known", "gatherv -> binomial",
     "2 unmet_need: binomial needs known_sizes, which no call of this rule has, so it gives way to "
     "linear\n"},
};

static void print_flaw(const struct flaw *flaw, void *stream) {
    fprintf(stream, "%u %s: %s\n", flaw->line, flaw_names[flaw->kind], flaw->text);
}

static const char *flaws_of(const char *text) {
    static char found[1024];
    struct error error;
    struct table *table = table_parse("t", text, strlen(text), &error);
    if (!table)
        fail_msg("%s", error.text);
    found[0] = '\0';
    FILE *stream = fmemopen(found, sizeof found, "w");
    assert_true(table_check(table, print_flaw, stream));
    fclose(stream);
    table_destroy(table);
    return found;
}

static void flaws_are_found(void **state) {
    const struct row *row = *state;
    char text[256];
    snprintf(text, sizeof text, "colld-table 1\n%s\n", row->rules);
    assert_string_equal(flaws_of(text), row->want);
}

int main(void) {
    return RUN_ROWS(rows, flaws_are_found);
}
