/* colld_abort ends a group's calls on every rank, with its reason, and harms no other group. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <pthread.h>

#define REASON "the input is corrupt"

static const struct row {
    const char *name;
    const char *placement;
    struct workload workload;
} rows[] = {
    {"a small call on one node", "111", {.count = COUNT_SMALL}},
    {"a large call on one node", "111", {.count = COUNT_CHUNKED}},
    {"a small call on three nodes", "012", {.count = COUNT_SMALL}},
    {"a large call on three nodes", "0120", {.count = COUNT_CHUNKED}},
    {"a request that the daemons run",
     "0120",
     {COUNT_CHUNKED, .shared = true, .nonblocking = true}},
    {"a request that the library runs", "0120", {COUNT_STAGED, .nonblocking = true}},
};

static void assert_aborted_by_rank_1(colld_status status, const char *reason) {
    assert_fails(status, COLLD_ERR_ABORTED, "rank 1 on node1 has aborted the group (%s)", reason);
}

static void abort_instead_of_calling(struct rank *rank) {
    const struct row *row = rank->context;
    colld_group *sibling;
    assert_ok(colld_group_duplicate(rank->world, &sibling));
    rank_meet(rank);
    if (rank->rank == 1)
        assert_ok(colld_abort(rank->world, REASON));
    assert_aborted_by_rank_1(workload_try(rank->world, row->workload), REASON);
    assert_aborted_by_rank_1(colld_barrier(rank->world, NULL), REASON);
    assert_ok(workload_try(sibling, row->workload));
}

static void *abort_when_all_are_at_work(void *argument) {
    const struct rank *rank = argument;
    workload_await_start(rank->ranks, ((const struct row *)rank->context)->placement);
    assert_ok(colld_abort(rank->world, REASON));
    return NULL;
}

static void abort_from_a_thread(struct rank *rank) {
    const struct row *row = rank->context;
    pthread_t thread;
    if (rank->rank == 1)
        assert_int_equal(pthread_create(&thread, NULL, abort_when_all_are_at_work, rank), 0);
    assert_aborted_by_rank_1(workload_endure(rank, rank->world, row->workload), REASON);
    if (rank->rank == 1)
        pthread_join(thread, NULL);
    rank_meet(rank);
}

static void run(const struct row *row, rank_fn *body) {
    drill_run(drill_shared(),
              (struct ranks_options){.placement = row->placement, .body = body, .context = row});
}

static void another_rank_aborts(void **state) {
    run(*state, abort_instead_of_calling);
}

static void another_thread_aborts(void **state) {
    run(*state, abort_from_a_thread);
}

static void abort_twice_and_shrink(struct rank *rank) {
    rank_meet(rank);
    if (rank->rank == 1) {
        assert_ok(colld_abort(rank->world, NULL));
        assert_ok(colld_abort(rank->world, "a second thought"));
    }
    assert_aborted_by_rank_1(colld_barrier(rank->world, NULL), "no reason given");
    colld_group *all;
    assert_ok(colld_shrink(rank->world, &all));
    assert_int_equal(colld_size(all), rank->size);
    assert_ok(workload_try(all, (struct workload){.count = COUNT_STAGED}));
}

static void the_first_reason_stays_and_a_shrink_keeps_every_rank(void **state) {
    (void)state;
    run(&(struct row){.placement = "0120"}, abort_twice_and_shrink);
}

enum { WITHDRAWALS = 200, INPUT_BYTES = 64000 };

/* Rank 1 spoils its input as soon as its call has failed, while the others may still read it. */
static void abort_and_spoil_the_input(struct rank *rank) {
    for (int round = 0; round < WITHDRAWALS; round++) {
        colld_group *group;
        colld_request *request;
        uint8_t *in;
        assert_ok(colld_group_duplicate(rank->world, &group));
        assert_ok(colld_alloc(group, 2 * (size_t)INPUT_BYTES, (void **)&in));
        uint8_t *out = (uint8_t *)memset(in, 1, INPUT_BYTES) + INPUT_BYTES;
        assert_ok(colld_barrier(rank->world, NULL));
        colld_status status =
            colld_allreduce(group, in, out, INPUT_BYTES, COLLD_UINT8, COLLD_SUM, &request);
        if (rank->rank == 1)
            assert_ok(colld_abort(group, NULL));
        if (status == COLLD_OK)
            status = colld_wait(request);
        memset(in, 0, INPUT_BYTES);
        for (size_t i = 0; status == COLLD_OK && i < INPUT_BYTES; i++)
            assert_int_equal(out[i], rank->size);
        assert_ok(colld_free(in));
        assert_ok(colld_group_free(group));
    }
}

static void no_call_succeeds_on_an_input_that_was_taken_back(void **state) {
    (void)state;
    run(&(struct row){.placement = "111"}, abort_and_spoil_the_input);
    run(&(struct row){.placement = "012"}, abort_and_spoil_the_input);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DRILL_TEST(no_call_succeeds_on_an_input_that_was_taken_back),
        DRILL_TEST(the_first_reason_stays_and_a_shrink_keeps_every_rank)};
    int failures = RUN_DRILL_ROWS(rows, another_rank_aborts);
    failures += RUN_DRILL_ROWS(rows, another_thread_aborts);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
