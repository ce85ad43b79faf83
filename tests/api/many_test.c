/* Many requests at once, on one group or several, from one thread or several. */
#include "tests/api/everywhere.h"
#include "tests/support/attempt.h"

#include <pthread.h>

enum { REQUESTS = 300, GROUPS = 4, THREADS = 4 };

/* Collectives, sizes and ways come round with different periods. */
static struct trial nth_trial(size_t n, const char *calls) {
    static const size_t counts[] = {1, 700, 0, 20011, 9};
    struct trial trial = {n % COLLECTIVES, .op = n % 7 ? COLLD_SUM : USER_MATRIX_PRODUCT,
                          .count = counts[n % ARRAY_LEN(counts)], .root = (int)n, .seed = n};
    trial = trial_in_way(trial, n);
    trial.calls = calls ? calls : trial.calls;
    return trial;
}

static void run_mixture(const struct rank *rank, colld_group *group, size_t count,
                        const char *calls, int rounds) {
    struct trial trials[REQUESTS];
    for (size_t n = 0; n < count; n++)
        trials[n] = nth_trial(n, calls);
    trials_run(rank, group, trials, count, rounds);
}

static void on_one_group(struct rank *rank) {
    run_mixture(rank, rank->world, REQUESTS, "n", 1);
}

static void among_blocking_calls(struct rank *rank) {
    run_mixture(rank, rank->world, REQUESTS, NULL, 1);
}

static void persistent_restarts(struct rank *rank) {
    run_mixture(rank, rank->world, 2 * COLLECTIVES, "p", 10);
}

static void duplicate_world(const struct rank *rank, colld_group **groups, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_ok(colld_group_duplicate(rank->world, &groups[i]));
}

static void begin(struct attempt *attempt, colld_group *group, size_t n) {
    attempt_init(attempt, group, nth_trial(n, "n"));
    attempt_load(attempt);
    attempt_start(attempt);
}

static void end(struct attempt *attempt) {
    attempt_wait(attempt);
    attempt_check(attempt);
    attempt_fini(attempt);
}

/* Only the order within a group is agreed, so each rank begins with a different group. */
static void on_several_groups(struct rank *rank) {
    enum { EACH = REQUESTS / GROUPS };
    static struct attempt attempts[REQUESTS];
    colld_group *groups[GROUPS];
    duplicate_world(rank, groups, GROUPS);
    for (size_t i = 0; i < REQUESTS; i++) {
        size_t n = (i + rank->rank * EACH) % REQUESTS;
        begin(&attempts[n], groups[n / EACH], n);
    }
    for (size_t n = REQUESTS; n-- > 0;)
        end(&attempts[n]);
}

static void all_started_before_the_others_begin(struct rank *rank) {
    static struct attempt attempts[REQUESTS];
    if (rank->rank > 0)
        ranks_await_step(rank->ranks, 0, 1);
    for (size_t n = 0; n < REQUESTS; n++)
        begin(&attempts[n], rank->world, n);
    rank_step(rank);
    for (size_t n = 0; n < REQUESTS; n++)
        end(&attempts[n]);
}

struct worker {
    pthread_t thread;
    const struct rank *rank;
    colld_group *group;
    struct attempt *attempts;
};

static void run_workers(struct worker *workers, void *(*work)(void *worker)) {
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
}

static void *use_own_group(void *argument) {
    const struct worker *worker = argument;
    colld_group *child;
    run_mixture(worker->rank, worker->group, REQUESTS / THREADS, NULL, 1);
    assert_ok(colld_group_split(worker->group, 0, -worker->rank->rank, &child));
    run_mixture(worker->rank, child, COLLECTIVES, "b", 1);
    assert_ok(colld_group_free(child));
    return NULL;
}

static void a_group_for_each_thread(struct rank *rank) {
    struct worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].rank = rank;
        duplicate_world(rank, &workers[i].group, 1);
    }
    run_workers(workers, use_own_group);
}

static void *wait_for_share(void *argument) {
    const struct worker *worker = argument;
    for (size_t n = 0; n < REQUESTS; n += THREADS)
        end(&worker->attempts[n]);
    return NULL;
}

static void threads_wait_on_one_group(struct rank *rank) {
    static struct attempt attempts[REQUESTS];
    struct worker workers[THREADS];
    for (size_t n = 0; n < REQUESTS; n++)
        begin(&attempts[n], rank->world, n);
    for (size_t i = 0; i < THREADS; i++)
        workers[i].attempts = &attempts[i];
    run_workers(workers, wait_for_share);
}

static const struct behaviour behaviours[] = {
    {"hundreds on one group", on_one_group},
    {"hundreds among blocking calls", among_blocking_calls},
    {"hundreds on several groups", on_several_groups},
    {"one rank starts hundreds before the others begin", all_started_before_the_others_begin},
    {"persistent requests restart with new inputs", persistent_restarts},
    {"each thread has a group", a_group_for_each_thread},
    {"threads wait for what another started", threads_wait_on_one_group},
};

int main(void) {
    return RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement);
}
