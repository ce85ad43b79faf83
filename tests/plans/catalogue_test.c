/* Finding algorithms by name, and giving way to neighbours. */
#include "tests/support/rows.h"

#include "colls/algorithms/catalogue.h"
#include "colls/algorithms/filter.h"

static const struct find_row {
    const char *name;
    enum family family;
    const char *asked;
    const char *found;
} find_rows[] = {
    {"a name", FAMILY_ALLREDUCE, "ring", "ring"},
    {"a name in another case", FAMILY_ALLGATHER, "Neighbor_Exchange", "neighbor_exchange"},
    {"a bare alias", FAMILY_ALLREDUCE, "RAB1", "halving_allgather"},
    {"an alias late in its list", FAMILY_ALLREDUCE, "mvapich2_rs", "rabenseifner"},
    {"a pattern that differs in transport", FAMILY_ALLTOALL, "one_sided", "direct"},
    {"our name before another's", FAMILY_ALLGATHER, "ring", "ring"},
    {"a misleading name with its library", FAMILY_ALLGATHER, "SimGrid:ring", "pairwise_shift"},
    {"our alias before the others'", FAMILY_ALLTOALL, "pairwise", "pairwise_xor"},
    {"the same alias of one library", FAMILY_ALLTOALL, "ucc:pairwise", "scattered"},
    {"an alias with two meanings", FAMILY_ALLGATHER, "linear", "none"},
    {"an alias of the wrong library", FAMILY_ALLREDUCE, "mpich:rab1", "none"},
    {"a name from another family", FAMILY_BCAST, "rabenseifner", "none"},
    {"the start of an alias", FAMILY_ALLREDUCE, "pt2pt", "none"},
    {"two aliases", FAMILY_ALLREDUCE, "rab rab_rdb", "none"},
    {"a library alone", FAMILY_ALLREDUCE, "simgrid:", "none"},
    {"nothing", FAMILY_ALLREDUCE, "", "none"},
};

static void finds(void **state) {
    const struct find_row *row = *state;
    int algorithm = algorithm_find(row->family, row->asked);
    assert_string_equal(algorithm < 0 ? "none" : algorithm_name(algorithm), row->found);
}

static const struct resolve_row {
    const char *name;
    enum family family;
    const char *asked;
    struct situation situation;
    const char *used;
} resolve_rows[] = {
    {"needs that are met",
     FAMILY_ALLGATHER,
     "neighbor_exchange",
     {6, false, false},
     "neighbor_exchange"},
    {"an odd team", FAMILY_ALLGATHER, "neighbor_exchange", {7, false, false}, "ring"},
    {"an ordered operation", FAMILY_ALLREDUCE, "ring", {8, true, false}, "rabenseifner"},
    {"an order-keeping algorithm", FAMILY_REDUCE, "rabenseifner", {7, true, false}, "rabenseifner"},
    {"no power of two", FAMILY_ALLTOALL, "pairwise_xor", {6, false, false}, "pairwise_shift"},
    {"private sizes", FAMILY_GATHER, "binomial", {8, false, true}, "linear"},
    {"the largest small team", FAMILY_ALLTOALL, "mesh", {64, false, false}, "mesh"},
    {"a large team", FAMILY_ALLTOALL, "mesh", {65, false, false}, "bruck"},
    {"a neighbour's neighbour", FAMILY_ALLTOALL, "mesh", {8, false, true}, "scattered"},
};

static void resolves(void **state) {
    const struct resolve_row *row = *state;
    int asked = algorithm_find(row->family, row->asked);
    assert_string_equal(algorithm_name(algorithm_resolve(asked, row->situation)), row->used);
}

static const struct filter_row {
    const char *name;
    char *words[3];
    int count;
    int admitted;
    const char *error;
} filter_rows[] = {
    {"a collective stands for its family", {"exscan"}, 1, 2, ""},
    {"one algorithm", {"Allreduce", "rab1"}, 2, 1, ""},
    {"an unknown collective",
     {"ring", "ring"},
     2,
     0,
     "unknown collective \"ring\"; \"colldctl algorithms\" lists them"},
    {"an unknown algorithm",
     {"scan", "ring"},
     2,
     0,
     "\"ring\" does not name one algorithm; \"colldctl algorithms scan\" lists them"},
    {"a third word", {"scan", "chain", "8"}, 3, 0, "unexpected argument \"8\""},
};

static void filters(void **state) {
    const struct filter_row *row = *state;
    struct filter filter;
    struct error error = {0};
    int admitted = 0;
    if (filter_parse(&filter, row->count, row->words, &error))
        for (int algorithm = 0; algorithm < algorithm_count(); algorithm++)
            admitted += filter_admits(filter, algorithm);
    assert_string_equal(error.text, row->error);
    assert_int_equal(admitted, row->admitted);
}

int main(void) {
    return RUN_ROWS(find_rows, finds) + RUN_ROWS(resolve_rows, resolves) +
           RUN_ROWS(filter_rows, filters);
}
