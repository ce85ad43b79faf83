/* A rank that needs nothing from a late one does not wait for it. */
#include "tests/support/ranks.h"

enum { LATE = 2, NUMBER = 7 };

static void root_and_readers_of_a_bcast(struct rank *rank) {
    int value = rank->rank == 0 ? NUMBER : 0;
    assert_ok(colld_bcast(rank->world, &value, 1, COLLD_INT32, 0, NULL));
    assert_int_equal(value, NUMBER);
}

static void root_and_readers_of_a_scatter(struct rank *rank) {
    int value = 0;
    assert_ok(colld_scatter(rank->world, (int[]){5, 6, 7}, &value, 1, COLLD_INT32, 1, NULL));
    assert_int_equal(value, 5 + rank->rank);
}

static void lower_ranks_of_a_scan(struct rank *rank) {
    int sum = 0;
    assert_ok(colld_scan(rank->world, &(int){NUMBER}, &sum, 1, COLLD_INT32, COLLD_SUM, NULL));
    assert_int_equal(sum, NUMBER * (rank->rank + 1));
}

/* Its root is the last rank. Each other rank spoils its input as soon as it may. */
static void givers_of_a_reduce(struct rank *rank) {
    static volatile int value;
    int sum = 0;
    value = NUMBER;
    assert_ok(colld_reduce(rank->world, (const int *)&value, &sum, 1, COLLD_INT32, COLLD_SUM,
                           rank->size - 1, NULL));
    value = 0;
    assert_int_equal(sum, rank->rank == rank->size - 1 ? NUMBER * rank->size : 0);
}

static const struct row {
    const char *name;
    const char *placement;
    rank_fn *call;
} rows[] = {
    {"bcast", "000", root_and_readers_of_a_bcast},
    {"scatter", "000", root_and_readers_of_a_scatter},
    {"scan", "000", lower_ranks_of_a_scan},
    {"reduce", "000", givers_of_a_reduce},
    {"reduce to another node", "0001", givers_of_a_reduce},
};

static void call_while_one_is_late(struct rank *rank) {
    for (int early = 0; rank->rank == LATE && early < LATE; early++)
        ranks_await_step(rank->ranks, early, 1);
    ((const struct row *)rank->context)->call(rank);
    if (rank->rank >= LATE)
        return;
    assert_ok(colld_leave(rank->world));
    rank->world = NULL;
    rank_step(rank);
}

static void early_ranks_may_even_leave(void **state) {
    const struct row *row = *state;
    ranks_run_alone(
        (struct ranks_options){row->placement, .body = call_while_one_is_late, .context = row});
}

static void each_names_itself_the_root(struct rank *rank) {
    int value = 0;
    if (rank->rank == 0)
        assert_ok(colld_bcast(rank->world, &value, 1, COLLD_INT32, 0, NULL));
    rank_meet(rank);
    if (rank->rank == 0)
        ranks_await_step(rank->ranks, 1, 2);
    assert_status(colld_bcast(rank->world, &value, 1, COLLD_INT32, rank->rank, NULL),
                  COLLD_ERR_MISMATCH, "called bcast(4 bytes, root 1)");
    rank_step(rank);
}

static void the_next_call_hears_of_a_mismatch(void **state) {
    (void)state;
    ranks_run_alone((struct ranks_options){"00", .body = each_names_itself_the_root});
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(the_next_call_hears_of_a_mismatch)};
    return RUN_CLUSTER_ROWS(rows, early_ranks_may_even_leave) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
