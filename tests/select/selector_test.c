/* From rules to a group's ranges of sizes. Nothing here depends on what the built-in table chooses.
 */
#include "colls/algorithms/catalogue.h"
#include "colls/select/selector.h"
#include "tests/support/rows.h"

#include <inttypes.h>
#include <stdio.h>

/* 12 ranks on 4 nodes, in 5 runs. */
static const struct group_shape usual_shape = {{4, 5, 12}, 3};

static struct choices choices;
static struct error error;

/* The table is `rules`, and then some that keep the built-in ones from being reached. */
static colld_status decide(const char *rules, const char *forced) {
    char *text;
    int bytes = asprintf(&text,
                         "colld-table 1\n%s\nallreduce -> swing\nallgather -> sparbit\n"
                         "bcast -> linear\nany -> chunk=8K\n",
                         rules);
    assert_true(bytes > 0);
    struct table *table = table_parse("t", text, bytes, &error);
    free(text);
    if (!table)
        fail_msg("%s", error.text);
    memset(&choices, 0, sizeof choices);
    colld_status status = selector_decide(table, &usual_shape, forced, &choices, &error);
    table_destroy(table);
    return status;
}

/* As in "ring 8K to 100, knomial/4 flat 8K", where 4 is a radix other than 2. */
static const char *ranges_describe(const struct choice *choice) {
    static char text[1024];
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (;; choice++) {
        fputs(algorithm_name(choice->algorithm), stream);
        if (choice->radix != 2)
            fprintf(stream, "/%u", choice->radix);
        fprintf(stream, "%s %zuK", choice->flat ? " flat" : "", choice->chunk_bytes / KIB);
        if (choice->local != LOCAL_AUTO)
            fprintf(stream, " %s", local_names[choice->local]);
        fputs(choice->declined ? " mpi" : "", stream);
        if (choice->max_bytes == UINT64_MAX)
            break;
        fprintf(stream, " to %" PRIu64 ", ", choice->max_bytes);
    }
    fclose(stream);
    return text;
}

static const struct row {
    const char *name;
    const char *rules;
    const char *forced;
    enum collective collective;
    bool ordered;
    const char *want;
} rows[] = {
    {"the first match wins", "allreduce bytes<=100 -> ring\nallreduce bytes<200 -> circulant", "",
     COLL_ALLREDUCE, false, "ring 8K to 100, circulant 8K to 199, swing 8K"},
    {"a rule cuts a later one in two", "allreduce bytes=5 -> ring", "", COLL_ALLREDUCE, false,
     "swing 8K to 4, ring 8K to 5, swing 8K"},
    {"equal neighbours merge", "allreduce bytes<9 -> swing\nallreduce bytes>99 -> swing", "",
     COLL_ALLREDUCE, false, "swing 8K"},
    {"options keep neighbours apart",
     "bcast bytes<9 -> knomial radix=4\nbcast bytes<99 -> knomial\nbcast -> knomial level=flat", "",
     COLL_BCAST, false, "knomial/4 8K to 8, knomial 8K to 98, knomial flat 8K"},
    {"the chunk comes from the first rule with one", "bcast -> chain\nany bytes>9 -> chunk=2K", "",
     COLL_BCAST, false, "chain 8K to 9, chain 2K"},
    {"conditions that the group meets",
     "bcast ranks=12 nodes=4 ranks_per_node=3 nodes_power_of_two ranks_power_of_two=no -> chain",
     "", COLL_BCAST, false, "chain 8K"},
    {"conditions that it does not",
     "bcast ranks>12 -> chain\nbcast nodes<4 -> chain\nbcast ranks_per_node>3 -> chain\n"
     "bcast ranks_power_of_two -> chain\nbcast nodes_power_of_two=no -> chain",
     "", COLL_BCAST, false, "linear 8K"},
    {"a block's size", "allgather block_bytes>9 block_bytes<=100 -> ring", "", COLL_ALLGATHER,
     false, "sparbit 8K to 108, ring 8K to 1200, sparbit 8K"},
    {"the size of all ranks' blocks", "bcast total_bytes<=100 -> chain", "", COLL_BCAST, false,
     "chain 8K to 8, linear 8K"},
    {"placement", "bcast consecutive -> binomial\nbcast balanced consecutive=no -> chain", "",
     COLL_BCAST, false, "chain 8K"},
    {"commutative", "allreduce commutative=no -> reduce_bcast", "", COLL_ALLREDUCE, false,
     "swing 8K"},
    {"not commutative", "allreduce commutative=no -> reduce_bcast", "", COLL_ALLREDUCE, true,
     "reduce_bcast 8K"},
    {"not in place", "allreduce in_place -> ring", "", COLL_ALLREDUCE, false, "swing 8K"},
    {"the local method comes from the first rule with one",
     "bcast bytes<9 -> chain local=auto\nany bytes<99 -> local=sliced", "", COLL_BCAST, false,
     "chain 8K to 8, linear 8K sliced to 98, linear 8K"},
    {"mpi counts before an algorithm, and leaves one to later rules",
     "bcast bytes<9 -> chain\nany bytes<99 -> MPI", "", COLL_BCAST, false,
     "chain 8K to 8, linear 8K mpi to 98, linear 8K"},
    {"forcing overrides mpi", "bcast -> mpi", "chain", COLL_BCAST, false, "chain 8K"},
    {"a family covers its v-form", "allgather -> ring", "", COLL_ALLGATHERV, false, "ring 8K"},
    {"unless that came first", "allgatherv -> bruck\nallgather -> ring", "", COLL_ALLGATHERV, false,
     "bruck 8K"},
    {"a v-form covers only itself", "allgatherv -> bruck", "", COLL_ALLGATHER, false, "sparbit 8K"},

    {"needs are judged by the nodes", "allgather -> pairwise_xor", "", COLL_ALLGATHER, false,
     "pairwise_xor 8K"},
    {"or, when flat, by the ranks", "allgather -> pairwise_xor level=flat", "", COLL_ALLGATHER,
     false, "pairwise_shift flat 8K"},
    {"ordered operands rule some out", "allreduce -> ring", "", COLL_ALLREDUCE, true,
     "rabenseifner 8K"},
    {"so do private sizes", "gather -> binomial", "", COLL_GATHERV, false, "linear 8K"},

    {"forcing keeps the table's chunks", "bcast bytes<9 -> binomial chunk=2K", "chain", COLL_BCAST,
     false, "chain 2K to 8, chain 8K"},
    {"a bare name skips families without it", "", "bruck chunk=4K", COLL_BCAST, false, "linear 8K"},
    {"a forced list", "", "allreduce:ring level=flat chunk=4K,bcast:chain", COLL_ALLREDUCE, false,
     "ring flat 4K"},
    {"its last item", "", " allreduce:ring , BCAST : knomial radix=3,", COLL_BCAST, false,
     "knomial/3 8K"},
    {"a family overrides a bare name", "", "ring,allreduce:circulant", COLL_ALLREDUCE, false,
     "circulant 8K"},
    {"a v-form overrides its family", "", "allgather:ring,allgatherv:bruck", COLL_ALLGATHERV, false,
     "bruck 8K"},
    {"a forced alias", "", "rab1", COLL_ALLREDUCE, false, "halving_allgather 8K"},
    {"a forced chunk", "", "chunk=1K", COLL_ALLREDUCE, false, "swing 1K"},
    {"forced needs are resolved", "", "ring", COLL_ALLREDUCE, true, "rabenseifner 8K"},
};

static void ranges_are_as_the_rules_say(void **state) {
    const struct row *row = *state;
    assert_int_equal(decide(row->rules, row->forced), COLLD_OK);
    assert_string_equal(ranges_describe(choices.ranges[row->collective][row->ordered]), row->want);
}

#define TIMES_3(text) text text text

static const struct refusal_row {
    const char *name;
    const char *forced;
    const char *want;
} refusals[] = {
    {"a name that no family has", "rabensiefner",
     "expected an algorithm for some collective, not \"rabensiefner\"; did you mean rabenseifner?"},
    {"an unknown collective", "bcats:chain",
     "expected a collective, not \"bcats\"; did you mean bcast?"},
    {"a missing comma", "ring chain", "expected an option, not \"chain\""},
    {"an empty item", "ring,,chain", "expected an algorithm for some collective, not \",\""},
    {"too many items", TIMES_3(TIMES_3(TIMES_3(TIMES_3("ring,")))), "it has more than 32 items"},
};

static void bad_forcing_is_refused(void **state) {
    const struct refusal_row *row = *state;
    assert_int_equal(decide("", row->forced), COLLD_ERR_INVALID);
    assert_non_null(strstr(error.text, "COLLD_ALGORITHM: "));
    assert_non_null(strstr(error.text, row->want));
}

/* Rule i ends at i bytes, and the algorithm changes after every `run` of them. */
static colld_status decide_staircase(size_t rule_count, size_t run) {
    char *rules;
    size_t bytes;
    FILE *stream = open_memstream(&rules, &bytes);
    for (size_t i = 0; i < rule_count; i++)
        fprintf(stream, "bcast bytes <= %zu -> %s\n", i, i / run % 2 ? "chain" : "binomial");
    fclose(stream);
    colld_status status = decide(rules, "");
    free(rules);
    return status;
}

static void many_rules_merge_into_few_ranges(void **state) {
    (void)state;
    assert_int_equal(decide_staircase(100000, 50000), COLLD_OK);
    assert_string_equal(ranges_describe(choices.ranges[COLL_BCAST][0]),
                        "binomial 8K to 49999, chain 8K to 99999, linear 8K");
}

static void ranges_are_limited(void **state) {
    (void)state;
    assert_int_equal(decide_staircase(MAX_CHOICE_RANGES - 1, 1), COLLD_OK);
    assert_int_equal(decide_staircase(MAX_CHOICE_RANGES, 1), COLLD_ERR_RESOURCE);
    assert_string_equal(
        error.text,
        "bcast has more than 48 ranges of sizes for this group; merge some of its rules in t");
}

static void assert_ranges_usable(enum collective collective, const struct choice *choice) {
    for (;; choice++) {
        assert_int_equal(algorithm_family(choice->algorithm), collectives[collective].family);
        assert_in_range(choice->chunk_bytes, MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
        if (choice->max_bytes == UINT64_MAX)
            return;
        assert_true(choice[0].max_bytes < choice[1].max_bytes);
    }
}

/* So does a table with no rules, which falls back on it. */
static void built_in_table_covers_every_call(void **state) {
    (void)state;
    static struct choices fallback;
    struct table *built_in = table_default(&error);
    struct table *empty = table_parse("t", "colld-table 1", 13, &error);
    assert_non_null(built_in);
    assert_string_equal(table_name(built_in), "built-in");
    for (uint32_t nodes = 1; nodes <= 4096; nodes += nodes < 70 ? 1 : nodes / 2) {
        for (uint32_t per_node = 1; per_node <= 64; per_node *= 4) {
            struct group_shape shape = {{nodes, nodes, nodes * per_node}, per_node};
            memset(&choices, 0, sizeof choices);
            memset(&fallback, 0, sizeof fallback);
            assert_int_equal(selector_decide(built_in, &shape, "", &choices, &error), COLLD_OK);
            assert_int_equal(selector_decide(empty, &shape, "", &fallback, &error), COLLD_OK);
            assert_memory_equal(&choices, &fallback, sizeof choices);
            for (size_t i = 0; i < 2 * COLLECTIVES; i++)
                assert_ranges_usable(i / 2, choices.ranges[i / 2][i % 2]);
        }
    }
    table_destroy(built_in);
    table_destroy(empty);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_rules_merge_into_few_ranges),
        cmocka_unit_test(ranges_are_limited),
        cmocka_unit_test(built_in_table_covers_every_call),
    };
    return RUN_ROWS(rows, ranges_are_as_the_rules_say) ||
           RUN_ROWS(refusals, bad_forcing_is_refused) || cmocka_run_group_tests(tests, NULL, NULL);
}
