/* Being right is not enough: each algorithm must also cost what its paper says. Rounds can be
 * fewer than there, because a message that depends on no other does not wait for its turn. */
#include "tests/support/rows.h"

#include "colls/algorithms/catalogue.h"
#include "colls/verify/cost.h"

static const struct row {
    const char *name; /* The algorithm's. */
    enum family family;
    int size;
    int radix;
    struct cost cost;
} rows[] = {
    {"dissemination", FAMILY_BARRIER, 17, 2, {5, 5, 0}},
    {"dissemination", FAMILY_BARRIER, 27, 3, {3, 6, 0}},
    {"linear", FAMILY_BARRIER, 16, 2, {2, 15, 0}},
    {"double_ring", FAMILY_BARRIER, 16, 2, {31, 2, 0}},

    {"chain", FAMILY_BCAST, 16, 2, {15, 1, 1}},
    {"multi_chain", FAMILY_BCAST, 13, 4, {3, 4, 4}},
    {"kary_tree", FAMILY_BCAST, 40, 3, {3, 3, 3}},
    {"binomial", FAMILY_BCAST, 16, 2, {4, 4, 4}},
    {"knomial", FAMILY_BCAST, 16, 4, {2, 6, 6}},
    {"split_binary_tree", FAMILY_BCAST, 15, 2, {4, 3, 1.5}},
    {"double_binary_tree", FAMILY_BCAST, 16, 2, {4, 2, 1}},
    {"scatter_doubling_allgather", FAMILY_BCAST, 16, 2, {7, 8, 2 * 15 / 16.0}},
    {"circulant", FAMILY_BCAST, 17, 2, {4, 15, 15 / 11.0}},

    {"binomial", FAMILY_REDUCE, 16, 2, {4, 4, 4}},
    {"rabenseifner", FAMILY_REDUCE, 16, 2, {8, 8, 2 * 15 / 16.0}},

    {"recursive_doubling", FAMILY_ALLREDUCE, 16, 2, {4, 4, 4}},
    {"recursive_doubling", FAMILY_ALLREDUCE, 31, 2, {6, 5, 5}},
    {"rabenseifner", FAMILY_ALLREDUCE, 16, 2, {8, 8, 2 * 15 / 16.0}},
    {"rabenseifner_radix", FAMILY_ALLREDUCE, 18, 3, {6, 10, 2 * 17 / 18.0}},
    {"halving_allgather", FAMILY_ALLREDUCE, 16, 2, {8, 8, 2 * 15 / 16.0}},
    {"swing", FAMILY_ALLREDUCE, 16, 2, {8, 8, 2 * 15 / 16.0}},
    {"circulant", FAMILY_ALLREDUCE, 17, 2, {8, 10, 2 * 16 / 17.0}},
    {"ring", FAMILY_ALLREDUCE, 16, 2, {30, 30, 2 * 15 / 16.0}},
    {"alltoall_allgather", FAMILY_ALLREDUCE, 16, 2, {2, 30, 2 * 15 / 16.0}},

    {"binomial", FAMILY_GATHER, 16, 2, {4, 4, 15 / 16.0}},
    {"linear", FAMILY_SCATTER, 16, 2, {1, 15, 15 / 16.0}},

    {"neighbor_exchange", FAMILY_ALLGATHER, 10, 2, {5, 5, 9 / 10.0}},
    {"bruck", FAMILY_ALLGATHER, 17, 2, {4, 5, 16 / 17.0}},
    {"distance_halving", FAMILY_ALLGATHER, 16, 2, {5, 5, 1}},
    {"mesh", FAMILY_ALLGATHER, 60, 3, {3, 9, 59 / 60.0}},

    {"direct", FAMILY_ALLTOALL, 16, 2, {1, 15, 15 / 16.0}},
    {"scattered", FAMILY_ALLTOALL, 16, 4, {4, 15, 15 / 16.0}},
    {"pairwise_shift", FAMILY_ALLTOALL, 16, 2, {15, 15, 15 / 16.0}},
    {"bruck", FAMILY_ALLTOALL, 16, 2, {4, 4, 2}},

    {"recursive_halving", FAMILY_REDUCE_SCATTER, 16, 2, {4, 4, 15 / 16.0}},
    {"butterfly", FAMILY_REDUCE_SCATTER, 16, 2, {5, 5, 1}},

    {"recursive_doubling", FAMILY_SCAN, 16, 2, {4, 4, 4}},
};

static void costs(void **state) {
    const struct row *row = *state;
    struct team team = {.size = row->size, .radix = row->radix};
    struct cost cost;
    struct finding finding;
    assert_true(cost_count(algorithm_find(row->family, row->name), team, &cost, &finding));
    assert_int_equal(cost.rounds, row->cost.rounds);
    assert_int_equal(cost.messages, row->cost.messages);
    assert_float_equal(cost.volume, row->cost.volume, 1e-6);
}

int main(void) {
    return RUN_ROWS(rows, costs);
}
