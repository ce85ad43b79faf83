/* The ranks of a job reach its root, but do not add up to a job. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"
#include "tests/support/dice.h"

#include <signal.h>
#include <unistd.h>

enum { REJOINS = 30, KILLS = 20, LATEST_KILL_US = 3000 };

static const struct workload workload = {.count = COUNT_SMALL};

/* Rank 0 waits at the root when rank 1 comes, on the next node, with this identity. */
static const struct row {
    const char *name;
    colld_identity second;
    colld_status status;
    const char *error;
} rows[] = {
    {"a rank never joins",
     {.rank = 1, .size = 3, .timeout_ms = 20},
     COLLD_ERR_TIMEOUT,
     "rank 2 did not join in time*COLLD_JOIN_TIMEOUT"},
    {"a rank joins twice",
     {.rank = 0, .size = 3},
     COLLD_ERR_REFUSED,
     "rank 0 joined twice, on node0 and on node1"},
    {"a rank gives another size",
     {.rank = 1, .size = 2},
     COLLD_ERR_REFUSED,
     "rank 1 on node1 gives the size 2, but rank 0 on node0 gave 3"},
    {"a rank is beyond the first size",
     {.rank = 900, .size = 1000},
     COLLD_ERR_REFUSED,
     "rank 900 on node1 gives the size 1000, but rank 0 on node0 gave 3"},
    {"a rank has another algorithm",
     {.rank = 1, .size = 3, .algorithm = "ring"},
     COLLD_ERR_MISMATCH,
     "rank 1 on node1 has COLLD_ALGORITHM \"ring\", but rank 0 on node0 has \"\""},
};

static void join_in_turn(struct rank *rank) {
    const struct row *row = rank->context;
    colld_identity identity = rank->rank == 0 ? (colld_identity){.size = 3} : row->second;
    identity.job = rank->identity.job;
    identity.root = rank->identity.root;
    identity.socket = rank->identity.socket;
    if (rank->rank == 1)
        AWAIT(node_job_count(rank->cluster, 0) == 1);
    assert_fails(colld_join(&identity, &rank->world), row->status,
                 "rank %d cannot join job \"%s\": %s", identity.rank, identity.job, row->error);
}

static void both_ranks_are_told_why(void **state) {
    drill_run(drill_shared(),
              (struct ranks_options){
                  .placement = "01", .body = join_in_turn, .body_joins = true, .context = *state});
}

static void wait_for_many(struct rank *rank) {
    rank->identity.size = 1000;
    rank->identity.timeout_ms = 1;
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_TIMEOUT,
                 "ranks 1, 2, 3, 4, 5, 6, 7, 8 and more did not join");
}

static void join_a_second_time(struct rank *rank) {
    colld_group *second;
    colld_identity twin = rank->identity;
    twin.rank = 1;
    assert_fails(colld_join(&twin, &second), COLLD_ERR_REFUSED,
                 "rank 1 joined twice*on node1*on node%d", rank->node);
    assert_ok(workload_try(rank->world, workload));
}

/* The others may still be in the old job. */
static void leave_and_join_again(struct rank *rank) {
    for (int i = 0; i < REJOINS; i++) {
        assert_ok(workload_try(rank->world, workload));
        assert_ok(colld_leave(rank->world));
        assert_ok(colld_join(&rank->identity, &rank->world));
    }
}

static void choose_node_2_as_root(struct rank *rank) {
    rank->identity.root = rank->cluster->nodes[2].address;
}

static void lose_a_rank_through_the_root(struct rank *rank) {
    assert_ok(workload_try(rank->world, workload));
    assert_int_equal(node_job_count(rank->cluster, 2), 0);
    if (rank->rank == 0)
        assert_fails(colld_barrier(rank->world, NULL), COLLD_ERR_PEER_LOST, "rank 1 on node1*left");
}

static const struct job_row {
    const char *name;
    struct ranks_options options;
} job_rows[] = {
    {"many ranks never join", {.placement = "1", .body = wait_for_many, .body_joins = true}},
    {"a rank joins a running job again", {.placement = "01", .body = join_a_second_time}},
    {"a name is free on leaving, on one node", {.placement = "00", .body = leave_and_join_again}},
    {"a name is free on leaving, on several", {.placement = "0121", .body = leave_and_join_again}},
    {"the root has no ranks",
     {.placement = "01",
      .body = lose_a_rank_through_the_root,
      .before_join = choose_node_2_as_root}},
};

static void the_job_goes_as_told(void **state) {
    const struct job_row *row = *state;
    drill_run(drill_shared(), row->options);
}

static void join_until_rank_1_dies(struct rank *rank) {
    rank->identity.size++;
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_PEER_LOST,
                 "rank 1 on node1 died while joining*restart the job");
}

static void a_rank_dies_while_it_waits(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){.placement = "012",
                                                    .body = join_until_rank_1_dies,
                                                    .body_joins = true,
                                                    .doomed = 1 << 1});
    for (int node = 0; node < cluster->options.nodes; node++)
        AWAIT(node_job_count(cluster, node) == 1);
    drill_await_root(drill_shared());
    kill(ranks_pid(ranks, 1), SIGKILL);
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

/* Rank 0 is already waiting, so the job starts as soon as rank 1's request is in. */
static void join_as_rank_1_dies(struct rank *rank) {
    if (rank->rank == 1)
        AWAIT(node_job_count(rank->cluster, 0) == 1);
    colld_status status = colld_join(&rank->identity, &rank->world);
    if (rank->rank == 1)
        pause();
    if (status == COLLD_OK)
        status = colld_barrier(rank->world, NULL);
    assert_fails(status, COLLD_ERR_PEER_LOST, "rank 1 on node1*died");
}

static void a_rank_dies_as_the_job_starts(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    struct dice dice = dice_for(0, 0, 0);
    for (int i = 0; i < KILLS; i++) {
        AWAIT(node_job_count(cluster, 0) + node_job_count(cluster, 1) == 0);
        struct ranks *ranks =
            ranks_start(cluster, (struct ranks_options){.placement = "01",
                                                        .body = join_as_rank_1_dies,
                                                        .body_joins = true,
                                                        .doomed = 1 << 1});
        AWAIT(node_job_count(cluster, 1) == 1);
        usleep((useconds_t)dice_roll(&dice, LATEST_KILL_US) >> dice_roll(&dice, 8));
        kill(ranks_pid(ranks, 1), SIGKILL);
        ranks_finish(ranks);
    }
    drill_assert_recovered(drill_shared());
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_rank_dies_while_it_waits),
                                       DRILL_TEST(a_rank_dies_as_the_job_starts)};
    int failures = RUN_DRILL_ROWS(rows, both_ranks_are_told_why);
    failures += RUN_DRILL_ROWS(job_rows, the_job_goes_as_told);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
