/* The ways to learn that a request is complete. Rank 0 looks, while the others hold back. */
#include "tests/api/everywhere.h"
#include "tests/support/attempt.h"

#include <poll.h>

/* Too large for a ring entry. */
enum { LARGE = 50021 };

static void load_sum(struct attempt *sum, colld_group *group, size_t way, const char *calls) {
    struct trial trial = {COLL_ALLREDUCE, .count = way % 3 ? LARGE : 1, .seed = way};
    trial = trial_in_way(trial, way);
    trial.calls = calls;
    attempt_init(sum, group, trial);
    attempt_load(sum);
}

/* For a request that has been reported as complete. */
static void check_sum(struct attempt *sum) {
    if (*sum->trial.calls == 'n')
        sum->request = NULL;
    attempt_check(sum);
    attempt_fini(sum);
}

/* Rank 0 starts and runs `look`, and only then do the others start. */
static void start_first_on_rank_0(const struct rank *rank, struct attempt *sum,
                                  void (*look)(const struct attempt *sum)) {
    if (rank->rank == 0) {
        attempt_start(sum);
        look(sum);
    }
    rank_meet(rank);
    if (rank->rank > 0)
        attempt_start(sum);
}

static bool tests_complete(colld_request *request) {
    bool complete;
    assert_ok(colld_test(request, &complete));
    return complete;
}

static void assert_tests_incomplete(const struct attempt *sum) {
    assert_false(tests_complete(sum->request));
}

static void test_tells_the_truth(struct rank *rank) {
    assert_true(tests_complete(NULL));
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        struct attempt sum;
        load_sum(&sum, rank->world, way, way % 2 ? "n" : "p");
        assert_true(tests_complete(sum.request));
        start_first_on_rank_0(rank, &sum, assert_tests_incomplete);
        AWAIT(tests_complete(sum.request));
        check_sum(&sum);
    }
}

static bool is_readable(colld_group *group, int timeout_ms) {
    struct pollfd completion = {.events = POLLIN};
    assert_ok(colld_completion_fd(group, &completion.fd));
    return poll(&completion, 1, timeout_ms) == 1;
}

static void assert_unreadable(const struct attempt *sum) {
    assert_false(is_readable(sum->group, 1));
}

static void the_descriptor_follows_completions(struct rank *rank) {
    struct pollfd completion = {.events = POLLIN};
    assert_ok(colld_completion_fd(rank->world, &completion.fd));
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        struct attempt sum;
        load_sum(&sum, rank->world, way, way % 2 ? "n" : "p");
        start_first_on_rank_0(rank, &sum, assert_unreadable);
        assert_int_equal(poll(&completion, 1, -1), 1);
#ifndef __SANITIZE_THREAD__ /* It cannot see that poll orders this after the output. */
        assert_true(attempt_has_result(&sum));
#endif
        assert_ok(colld_barrier(rank->world, NULL));
        assert_true(is_readable(rank->world, 0));
        assert_true(tests_complete(sum.request));
        assert_false(is_readable(rank->world, 0));
        check_sum(&sum);
    }
}

static void a_late_descriptor_knows_of_earlier_requests(struct rank *rank) {
    struct attempt sums[2];
    for (size_t i = 0; i < ARRAY_LEN(sums); i++) {
        load_sum(&sums[i], rank->world, 1, "n");
        attempt_start(&sums[i]);
    }
    for (size_t i = 0; i < ARRAY_LEN(sums); i++) {
        assert_true(is_readable(rank->world, -1));
        assert_true(tests_complete(sums[i].request));
        check_sum(&sums[i]);
    }
    assert_false(is_readable(rank->world, 0));
}

static size_t any_of(colld_request **requests, size_t count) {
    size_t index;
    assert_ok(colld_wait_any(requests, count, &index));
    return index;
}

static void wait_any_takes_the_one_that_can_finish(struct rank *rank) {
    colld_group *other;
    assert_ok(colld_group_duplicate(rank->world, &other));
    struct attempt held, free_to_run;
    load_sum(&held, rank->world, 1, "p");
    load_sum(&free_to_run, other, 2, "n");
    if (rank->rank == 0)
        attempt_start(&held);
    attempt_start(&free_to_run);

    colld_request *requests[] = {held.request, NULL, free_to_run.request};
    assert_int_equal(any_of(requests, 3), 2);
    assert_null(requests[2]);
    rank_meet(rank);
    if (rank->rank > 0)
        attempt_start(&held);
    assert_int_equal(any_of(requests, 3), 0);
    assert_ptr_equal(requests[0], held.request);
    assert_int_equal(any_of(requests, 3), 3);
    assert_int_equal(any_of(NULL, 0), 0);
    check_sum(&held);
    check_sum(&free_to_run);
}

static void wait_all_frees_all_but_the_persistent(struct rank *rank) {
    struct attempt sums[TRIAL_WAYS];
    colld_request *requests[TRIAL_WAYS + 1] = {NULL};
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        load_sum(&sums[way], rank->world, way, way % 2 ? "n" : "p");
        attempt_start(&sums[way]);
        requests[way] = sums[way].request;
    }
    assert_ok(colld_wait_all(requests, ARRAY_LEN(requests)));
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        assert_ptr_equal(requests[way], way % 2 ? NULL : sums[way].request);
        check_sum(&sums[way]);
    }
    assert_ok(colld_wait_all(NULL, 0));
}

static void assert_cannot_start_again(const struct attempt *sum) {
    assert_status(colld_start(sum->request), COLLD_ERR_INVALID, "is running");
}

static void freeing_a_running_request_waits(struct rank *rank) {
    struct attempt sum;
    load_sum(&sum, rank->world, 1, "p");
    start_first_on_rank_0(rank, &sum, assert_cannot_start_again);
    assert_ok(colld_request_free(sum.request));
    sum.request = NULL;
    check_sum(&sum);
}

static void freeing_a_group_completes_its_requests(struct rank *rank) {
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        colld_group *group;
        struct attempt sum;
        assert_ok(colld_group_duplicate(rank->world, &group));
        load_sum(&sum, group, way, "p");
        attempt_start(&sum);
        assert_ok(colld_group_free(group));
        assert_true(attempt_has_result(&sum));
        attempt_wait(&sum);
        assert_status(colld_start(sum.request), COLLD_ERR_INVALID, "group has been freed");
        check_sum(&sum);
    }
}

static void leaving_completes_requests(struct rank *rank) {
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        struct attempt sum;
        rank_rejoin(rank, NULL);
        load_sum(&sum, rank->world, way, "n");
        attempt_start(&sum);
        assert_ok(colld_leave(rank->world));
        rank->world = NULL;
        assert_true(attempt_has_result(&sum));
        attempt_wait(&sum);
        check_sum(&sum);
    }
}

/* The new operation is likely to get the old one's number. */
static void a_request_keeps_a_freed_operation(struct rank *rank) {
    struct attempt product;
    attempt_init(
        &product, rank->world,
        (struct trial){COLL_ALLREDUCE, .op = USER_MATRIX_PRODUCT, .count = LARGE, .calls = "p"});
    assert_ok(colld_op_free(product.arguments.op));
    assert_ok(
        colld_op_create(user_op_function(USER_LONG_SUM), NULL, 0, true, &product.arguments.op));
    attempt_load(&product);
    attempt_start(&product);
    attempt_wait(&product);
    check_sum(&product);
}

static void step_in_hook(void *rank) {
    rank_step(rank);
}

static void fail_in_hook(void *unused) {
    (void)unused;
    fail_msg("a hook ran after it was removed");
}

/* The others join each barrier only after rank 0's hook has run a few times, or would have. */
static void the_idle_hook_runs_while_blocked(struct rank *rank) {
    if (rank->rank == 0)
        assert_ok(colld_set_idle_hook(rank->world, step_in_hook, rank));
    else
        ranks_await_step(rank->ranks, 0, 5);
    assert_ok(colld_barrier(rank->world, NULL));

    assert_ok(colld_hurry_idle_hook(rank->world, true));
    if (rank->rank > 0)
        ranks_await_step(rank->ranks, 0, 500);
    assert_ok(colld_barrier(rank->world, NULL));

    assert_ok(colld_set_idle_hook(rank->world, fail_in_hook, NULL));
    assert_ok(colld_set_idle_hook(rank->world, NULL, NULL));
    for (int i = 0; rank->rank > 0 && i < 50; i++)
        nap();
    assert_ok(colld_barrier(rank->world, NULL));
}

static const struct behaviour behaviours[] = {
    {"test says no, and then yes", test_tells_the_truth},
    {"the descriptor is readable from completion to report", the_descriptor_follows_completions},
    {"a descriptor may be asked for late", a_late_descriptor_knows_of_earlier_requests},
    {"wait_any takes the request that can finish", wait_any_takes_the_one_that_can_finish},
    {"wait_all frees all but the persistent", wait_all_frees_all_but_the_persistent},
    {"freeing a running request waits for it", freeing_a_running_request_waits},
    {"freeing a group completes its requests", freeing_a_group_completes_its_requests},
    {"leaving completes requests", leaving_completes_requests},
    {"a request keeps an operation that is freed", a_request_keeps_a_freed_operation},
    {"the idle hook runs while a call blocks", the_idle_hook_runs_while_blocked},
};

int main(void) {
    return RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement);
}
