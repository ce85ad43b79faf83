/* Who waits for whom, and what goes on while the application is elsewhere. */
#include "tests/support/attempt.h"

#include <stdatomic.h>

enum { BEYOND_THE_RING = 40, LARGE = 70001 };

static const struct row {
    const char *name;
    const char *placement;
    const char *workers;
} rows[] = {
    {"two ranks on one node", "00", "1"},
    {"three ranks on one node, with two lanes", "000", "2"},
    {"two nodes", "01", "1"},
    {"uneven nodes, with two lanes", "01021", "2"},
};

static void run_row(const struct row *row, rank_fn *body, const void *context) {
    struct cluster *cluster = cluster_start((struct cluster_options){
        .nodes = placement_nodes(row->placement), .arguments = WORDS("--workers", row->workers)});
    ranks_run(cluster, (struct ranks_options){row->placement, body, .context = context});
}

/* No rank calls colld from its last start until all have seen their results. A small call on one
 * node is left for the wait to compute, so there only rank 0 stays away, until the rest are done.
 */
static void start_and_watch(const struct rank *rank, struct trial trial, size_t count) {
    struct attempt *attempts = calloc(count, sizeof *attempts);
    for (size_t i = 0; i < count; i++, trial.seed++) {
        attempt_init(&attempts[i], rank->world, trial);
        attempt_load(&attempts[i]);
    }
    rank_note(rank, "watching %zu of %s", count, trial_describe(&attempts[0].trial).text);
    for (size_t i = 0; i < count; i++)
        attempt_start(&attempts[i]);
    bool is_direct = trial.count < LARGE && placement_nodes(rank->context) == 1;
    for (size_t i = 0; i < count && !is_direct; i++)
        AWAIT(attempt_has_result(&attempts[i]));
    if (!is_direct || rank->rank == 0)
        rank_meet(rank);

    for (size_t i = 0; i < count; i++) {
        attempt_wait(&attempts[i]);
        attempt_check(&attempts[i]);
        attempt_fini(&attempts[i]);
    }
    if (is_direct && rank->rank > 0)
        rank_meet(rank);
    free(attempts);
}

static void watch_outputs(struct rank *rank) {
    static const size_t counts[] = {5, LARGE};
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        struct trial trial = trial_in_way((struct trial){.root = (int)way, .seed = way}, way);
        trial.calls = "np";
        for (trial.collective = 0; trial.collective < COLLECTIVES; trial.collective++) {
            trial.count = counts[(way + trial.collective) % 3 > 0];
            start_and_watch(rank, trial, 1);
        }
        trial.collective = COLL_ALLREDUCE;
        trial.count = 5003;
        start_and_watch(rank, trial, BEYOND_THE_RING);
        trial.op = USER_MATRIX_PRODUCT;
        start_and_watch(rank, trial, 2);
    }
}

static void nonblocking_calls_finish_with_no_further_call(void **state) {
    const struct row *row = *state;
    run_row(row, watch_outputs, row->placement);
}

static void stop_waiting_promptly(struct rank *rank) {
    struct trial trial = {COLL_ALLREDUCE, .count = LARGE, .calls = "p"};
    for (int habit = 0; habit < 10; habit++) {
        struct attempt attempt;
        attempt_init(&attempt, rank->world, trial);
        attempt_load(&attempt);
        for (int call = 0; call < 20; call++) {
            attempt_start(&attempt);
            attempt_wait(&attempt);
        }
        attempt_fini(&attempt);
        start_and_watch(rank, trial, 1);
    }
}

static void they_do_so_after_a_run_of_prompt_waits(void **state) {
    const struct row *row = *state;
    run_row(row, stop_waiting_promptly, row->placement);
}

/* The naps give a barrier that leaks the time to do so. */
static void take_turns_at_being_late(struct rank *rank) {
    _Atomic int *arrivals = (_Atomic int *)rank->context;
    for (int late = 0; late < rank->size; late++) {
        for (int i = 0; rank->rank == late && i < 10; i++)
            nap();
        ++*arrivals;
        assert_ok(colld_barrier(rank->world, NULL));
        assert_true(*arrivals >= (late + 1) * rank->size);
    }
}

static void a_barrier_holds_all_until_the_last_arrives(void **state) {
    run_row(*state, take_turns_at_being_late, shared_allocate(sizeof(_Atomic int)));
}

#define CREDIT_BYTES (4 * MIB)

static void receive_after_the_credit_is_spent(struct rank *rank) {
    if (rank->rank == 1) {
        AWAIT(node_counter(rank->cluster, 1, "bytes_received") >= CREDIT_BYTES * 3 / 4);
        for (int i = 0; i < 100; i++)
            nap();
        assert_true(node_counter(rank->cluster, 1, "bytes_received") <= CREDIT_BYTES);
    }
    trial_run(rank, (struct trial){COLL_BCAST, COLLD_BYTE, .count = 4 * CREDIT_BYTES});
    trial_run_each_way(rank, (struct trial){COLL_ALLTOALL, COLLD_BYTE, .count = CREDIT_BYTES});
}

static void a_late_receiver_is_sent_no_more_than_the_credit(void **state) {
    (void)state;
    run_row(&(struct row){.placement = "01", .workers = "1"}, receive_after_the_credit_is_spent,
            NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_late_receiver_is_sent_no_more_than_the_credit)};
    return RUN_CLUSTER_ROWS(rows, nonblocking_calls_finish_with_no_further_call) +
           RUN_CLUSTER_ROWS(rows, they_do_so_after_a_run_of_prompt_waits) +
           RUN_CLUSTER_ROWS(rows, a_barrier_holds_all_until_the_last_arrives) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
