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

/* A group lasts until all its ranks have freed it, and a user can have only so many. */
static void make_and_free_groups(struct rank *rank) {
    _Atomic int *freed = (_Atomic int *)rank->context;
    uint64_t late_until_ns = now_ns() + 100 * NS_PER_MS;
    while (rank->rank == 1 && now_ns() < late_until_ns)
        nap();
    for (int round = 0; round < 50; round++) {
        colld_group *group;
        assert_ok(colld_group_duplicate(rank->world, &group));
        assert_ok(colld_bcast(group, &(int){0}, 1, COLLD_INT32, 0, NULL));
        assert_ok(colld_group_free(group));
        if (rank->rank == 0)
            (*freed)++;
        else
            assert_in_range(*freed, round, round + 1);
    }
}

static void groups_do_not_pile_up_behind_a_root(void **state) {
    (void)state;
    ranks_run_alone((struct ranks_options){"00", .body = make_and_free_groups,
                                           .context = shared_allocate(sizeof(_Atomic int))});
}

/* Every rank falls behind now and then, by more than a ring of calls. */
static void mix_calls(struct rank *rank) {
    for (int round = 0; round < 3000; round++) {
        int root = round / 40 % rank->size, value = rank->rank == root ? round : -1, sum = 0;
        colld_request *request = NULL;
        colld_request **way = (round + rank->rank) % 3 ? NULL : &request;
        if (round % 97 == rank->rank)
            nap();
        if (round / 200 % 2 == 0) {
            assert_ok(colld_bcast(rank->world, &value, 1, COLLD_INT32, root, way));
            assert_ok(colld_wait(request));
            assert_int_equal(value, round);
            continue;
        }
        assert_ok(colld_reduce(rank->world, &round, &sum, 1, COLLD_INT32, COLLD_SUM, root, way));
        assert_ok(colld_wait(request));
        assert_int_equal(sum, rank->rank == root ? round * rank->size : 0);
    }
}

static const struct stream {
    const char *name;
    const char *placement;
    const char *algorithm;
} streams[] = {
    {"on one node", "000", NULL},
    {"on two nodes", "00101", NULL},
    {"flat", "0010", "binomial level=flat"},
};

static void streams_of_calls_keep_their_results(void **state) {
    const struct stream *stream = *state;
    ranks_run_alone((struct ranks_options){stream->placement, .body = mix_calls,
                                           .algorithm = stream->algorithm});
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(the_next_call_hears_of_a_mismatch),
                                       CLUSTER_TEST(groups_do_not_pile_up_behind_a_root)};
    return RUN_CLUSTER_ROWS(rows, early_ranks_may_even_leave) +
           RUN_CLUSTER_ROWS(streams, streams_of_calls_keep_their_results) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
