/* A group's deadline fails a call that a rank is late for, names that rank, and fails no other. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>

enum { DEADLINE_MS = 100, GENEROUS_DEADLINE_MS = 1000 };

/* The deadline, and then the time in which the late rank's node may name it. */
#define OVERDUE_WITHIN_NS (10 * (DEADLINE_MS + 500) * NS_PER_MS)

/* Only rank 0 has a deadline. */
static const struct row {
    const char *name;
    const char *placement;
    int late;
    struct workload workload;
} rows[] = {
    {"on the only node", "111", 2, {.count = COUNT_SMALL}},
    {"on the same node", "010", 2, {.count = COUNT_CHUNKED}},
    {"alone on another node", "012", 2, {.count = COUNT_SMALL}},
    {"beside a punctual rank on another node", "0112", 2, {.count = COUNT_CHUNKED}},
    {"for a request on the only node", "111", 1, {COUNT_STAGED, .nonblocking = true}},
    {"for a request across nodes", "012", 1, {COUNT_CHUNKED, .shared = true, .nonblocking = true}},
};

static void be_late_or_wait(struct rank *rank) {
    const struct row *row = rank->context;
    rank_meet(rank);
    if (rank->rank == row->late) {
        ranks_await_step(rank->ranks, 0, 2);
    } else {
        assert_ok(colld_set_deadline(rank->world, rank->rank == 0 ? DEADLINE_MS : 0));
        uint64_t began_ns = now_ns();
        assert_fails(workload_try(rank->world, row->workload), COLLD_ERR_TIMEOUT,
                     "rank %d on node%c (pid %d) has not made this call by the deadline", row->late,
                     row->placement[row->late], ranks_pid(rank->ranks, row->late));
        if (rank->rank == 0)
            assert_in_range(now_ns() - began_ns, DEADLINE_MS * NS_PER_MS, OVERDUE_WITHIN_NS);
    }
    rank_meet(rank);
    assert_status(colld_barrier(rank->world, NULL), COLLD_ERR_TIMEOUT, "deadline");
    rank_meet(rank);
}

static void a_late_rank_is_named(void **state) {
    const struct row *row = *state;
    drill_run(drill_shared(), (struct ranks_options){.placement = row->placement,
                                                     .body = be_late_or_wait,
                                                     .context = row});
}

static void only_poll(struct rank *rank) {
    colld_request *request;
    bool complete = false;
    colld_status status = COLLD_OK;
    if (rank->rank == 0) {
        assert_ok(colld_set_deadline(rank->world, DEADLINE_MS));
        assert_ok(colld_barrier(rank->world, &request));
        AWAIT((status = colld_test(request, &complete)) != COLLD_OK || complete);
        assert_fails(status, COLLD_ERR_TIMEOUT, "rank 1 on node1*has not made this call");
    }
    rank_meet(rank);
}

static void collect_after_the_deadline(struct rank *rank) {
    int *value;
    colld_request *request;
    assert_ok(colld_alloc(rank->world, sizeof *value, (void **)&value));
    assert_ok(colld_set_deadline(rank->world, GENEROUS_DEADLINE_MS));
    *value = 7;
    rank_meet(rank);
    assert_ok(colld_allreduce(rank->world, value, value, 1, COLLD_INT32, COLLD_SUM, &request));
    uint64_t long_after_ns = now_ns() + 2 * NS_PER_MS * GENEROUS_DEADLINE_MS;
    while (now_ns() < long_after_ns)
        nap();
    assert_ok(colld_wait(request));
    assert_int_equal(*value, 7 * rank->size);
    rank_meet(rank);
    assert_ok(colld_barrier(rank->world, NULL));
    assert_ok(colld_free(value));
}

/* Its input is in ordinary memory, which only it can copy. No rank is absent, so none is named. */
static void stop_after_posting(struct rank *rank) {
    static uint32_t values[COUNT_CHUNKED];
    colld_request *request = NULL;
    if (rank->rank == 0) {
        AWAIT(census_is_stopped(ranks_pid(rank->ranks, 1)));
        assert_ok(colld_set_deadline(rank->world, DEADLINE_MS));
    }
    assert_ok(colld_allreduce(rank->world, values, values, COUNT_CHUNKED, COLLD_UINT32, COLLD_SUM,
                              &request));
    if (rank->rank == 1)
        raise(SIGSTOP);
    assert_fails(colld_wait(request), COLLD_ERR_TIMEOUT,
                 "the deadline of rank 0 on node0 has passed while a rank or the network was "
                 "stalled");
    kill(ranks_pid(rank->ranks, 1), SIGCONT);
    rank_meet(rank);
}

static void be_late_after_a_shrink(struct rank *rank) {
    colld_group *all;
    assert_ok(colld_set_deadline(rank->world, DEADLINE_MS));
    assert_ok(colld_shrink(rank->world, &all));
    rank_meet(rank);
    if (rank->rank == 0)
        assert_fails(colld_barrier(all, NULL), COLLD_ERR_TIMEOUT, "rank 1 on node1");
    rank_meet(rank);
}

/* Rank 0 runs ahead until its ring is full, so it cannot post the call that is overdue either. */
static void run_ahead_of_a_late_rank(struct rank *rank) {
    colld_status status = COLLD_OK;
    assert_ok(colld_set_deadline(rank->world, rank->rank == 0 ? DEADLINE_MS : 0));
    rank_meet(rank);
    while (rank->rank == 0 && status == COLLD_OK)
        status = colld_bcast(rank->world, &(int){0}, 1, COLLD_INT32, 0, NULL);
    if (rank->rank == 0)
        assert_fails(status, COLLD_ERR_TIMEOUT, "rank 1 on node0*has not made this call");
    rank_meet(rank);
}

static void a_rank_that_ran_ahead_is_not_blamed(void **state) {
    (void)state;
    drill_run(drill_shared(),
              (struct ranks_options){.placement = "00", .body = run_ahead_of_a_late_rank});
}

static const struct story {
    const char *name;
    rank_fn *body;
} stories[] = {
    {"a rank that only polls hears of it", only_poll},
    {"a request that finished in time may be collected late", collect_after_the_deadline},
    {"a rank that has posted and is stopped is not waited for", stop_after_posting},
    {"survivors keep the deadline", be_late_after_a_shrink},
};

static void on_two_nodes(void **state) {
    const struct story *story = *state;
    drill_run(drill_shared(), (struct ranks_options){.placement = "01", .body = story->body});
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_rank_that_ran_ahead_is_not_blamed)};
    int failures = RUN_DRILL_ROWS(rows, a_late_rank_is_named);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_DRILL_ROWS(stories, on_two_nodes);
    return failures + drills_stop();
}
