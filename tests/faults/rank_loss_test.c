/* A rank dies, leaves or stops, and the others get an error that names it, or else go on. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"
#include "tests/support/dice.h"

#include <signal.h>
#include <unistd.h>

enum { KILLS_PER_ROW = 8, LATEST_KILL_US = 4000, LAST_CALL_ROUNDS = 5 };

static const struct kill_row {
    const char *name;
    const char *placement;
    struct workload workload;
    const char *algorithm;
    bool in_subgroup;
    bool forks;
} kill_rows[] = {
    {"small calls on one node", "000", .workload = {.count = COUNT_SMALL}},
    {"staged calls on one node", "000", .workload = {.count = COUNT_STAGED}},
    {"chunked calls on one node", "000", .workload = {.count = COUNT_CHUNKED}},
    {"shared buffers on one node", "000", .workload = {COUNT_CHUNKED, .shared = true}},
    {"nonblocking calls on one node", "000", .workload = {COUNT_CHUNKED, .nonblocking = true}},
    {"a user's operation on one node", "000", .workload = {COUNT_CHUNKED, .user_op = true}},
    {"small calls across nodes", "0120", .workload = {.count = COUNT_SMALL}},
    {"staged calls across nodes", "0101", .workload = {.count = COUNT_STAGED}},
    {"chunked calls across nodes", "0120", .workload = {.count = COUNT_CHUNKED}},
    {"shared buffers across nodes", "012", .workload = {COUNT_CHUNKED, .shared = true}},
    {"nonblocking calls across nodes", "0011", .workload = {COUNT_CHUNKED, .nonblocking = true}},
    {"calls left to the daemon", "0011", .workload = {COUNT_CHUNKED, true, .nonblocking = true}},
    {"a user's operation across nodes", "0101", .workload = {COUNT_CHUNKED, .user_op = true}},
    {"flat calls", "0101", {.count = COUNT_CHUNKED}, .algorithm = ALL_FLAT},
    {"a subgroup on one node", "000", {.count = COUNT_STAGED}, .in_subgroup = true},
    {"a subgroup across nodes", "0120", {.count = COUNT_STAGED}, .in_subgroup = true},
    {"a forked child keeps the socket", "001", {.count = COUNT_SMALL}, .forks = true},
};

struct kill {
    const struct kill_row *row;
    int victim;
    int survivors[2]; /* A pipe that stays open for as long as the job lasts. */
};

static void fork_a_child_that_outlives_us(const struct kill *plan) {
    close(plan->survivors[1]);
    if (fork() == 0)
        _exit(read(plan->survivors[0], &(char){0}, 1) != 0);
}

static void work_until_a_rank_dies(struct rank *rank) {
    const struct kill *plan = rank->context;
    colld_group *group = rank->world;
    if (plan->row->in_subgroup)
        assert_ok(colld_group_duplicate(rank->world, &group));
    if (plan->row->forks && rank->rank == plan->victim)
        fork_a_child_that_outlives_us(plan);
    assert_fails(workload_endure(rank, group, plan->row->workload), COLLD_ERR_PEER_LOST,
                 "rank %d on node%d: rank %d on node%c (pid %d) has died*restart the job",
                 rank->rank, rank->node, plan->victim, plan->row->placement[plan->victim],
                 ranks_pid(rank->ranks, plan->victim));
}

static void kill_one(const struct kill_row *row, struct dice *dice) {
    struct kill plan = {row, .victim = (int)dice_roll(dice, strlen(row->placement))};
    assert_int_equal(pipe(plan.survivors), 0);
    struct ranks *ranks =
        ranks_start(drill_shared()->cluster, (struct ranks_options){.placement = row->placement,
                                                                    .body = work_until_a_rank_dies,
                                                                    .context = &plan,
                                                                    .algorithm = row->algorithm,
                                                                    .doomed = 1U << plan.victim});
    workload_await_start(ranks, row->placement);
    usleep((useconds_t)dice_roll(dice, LATEST_KILL_US));
    uint64_t killed_ns = now_ns();
    kill(ranks_pid(ranks, plan.victim), SIGKILL);
    ranks_finish(ranks);
    close(plan.survivors[0]);
    close(plan.survivors[1]);
    assert_in_range(now_ns() - killed_ns, 0, PROMPTLY_NS);
}

static void a_rank_is_killed_at_any_instant(void **state) {
    const struct kill_row *row = *state;
    struct dice dice = dice_for((uint64_t)(row - kill_rows), 0, 0);
    struct bystander *bystander = bystander_start(drill_shared()->cluster, "012");
    for (int i = 0; i < KILLS_PER_ROW; i++)
        kill_one(row, &dice);
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

/* In these stories rank 1 is the one that goes. */

static const struct workload chunked = {.count = COUNT_CHUNKED};

static int node_of_rank_1(const struct rank *rank) {
    return ((const char *)rank->context)[1] - '0';
}

static void assert_loses_rank_1(const struct rank *rank, colld_group *group, const char *cause) {
    assert_fails(workload_try(group, chunked), COLLD_ERR_PEER_LOST, "rank 1 on node%d*%s",
                 node_of_rank_1(rank), cause);
}

static void leave(struct rank *rank) {
    assert_ok(colld_leave(rank->world));
    rank->world = NULL;
}

static void it_leaves_early(struct rank *rank) {
    assert_ok(workload_try(rank->world, chunked));
    if (rank->rank != 1)
        assert_loses_rank_1(rank, rank->world, "has left the job");
}

static void it_frees_a_group_early(struct rank *rank) {
    colld_group *group;
    assert_ok(colld_group_duplicate(rank->world, &group));
    assert_ok(workload_try(group, chunked));
    if (rank->rank != 1)
        assert_loses_rank_1(rank, group, "has freed this group");
    assert_ok(colld_group_free(group));
    assert_ok(workload_try(rank->world, chunked));
}

static void it_frees_a_group_before_the_others_make_it(struct rank *rank) {
    colld_group *group;
    if (rank->rank != 1)
        assert_ok(colld_barrier(rank->world, NULL));
    assert_ok(colld_group_duplicate(rank->world, &group));
    if (rank->rank != 1)
        assert_loses_rank_1(rank, group, "has freed this group");
    assert_ok(colld_group_free(group));
    if (rank->rank == 1)
        assert_ok(colld_barrier(rank->world, NULL));
}

static void it_leaves_before_a_group_is_made(struct rank *rank) {
    if (rank->rank == 1)
        return;
    colld_group *group;
    assert_loses_rank_1(rank, rank->world, "has left the job");
    assert_ok(colld_group_duplicate(rank->world, &group));
    assert_loses_rank_1(rank, group, "was gone before it made this group");
}

static void a_group_without_it_goes_on(struct rank *rank) {
    colld_group *others;
    assert_ok(colld_group_split(rank->world, rank->rank == 1 ? -1 : 0, 0, &others));
    if (rank->rank == 1)
        _exit(EXIT_SUCCESS);
    assert_loses_rank_1(rank, rank->world, "has died");
    assert_ok(workload_try(others, chunked));
}

static void requests_that_it_took_part_in_succeed(struct rank *rank) {
    colld_request *requests[2] = {NULL};
    int32_t values[2] = {1, 1};
    for (int i = 0; i < (rank->rank == 1 ? 1 : 2); i++)
        assert_ok(colld_allreduce(rank->world, &values[i], &values[i], 1, COLLD_INT32, COLLD_SUM,
                                  &requests[i]));
    if (rank->rank == 1)
        leave(rank);
    assert_ok(colld_wait(requests[0]));
    assert_int_equal(values[0], rank->size);
    if (rank->rank != 1)
        assert_fails(colld_wait(requests[1]), COLLD_ERR_PEER_LOST, "#2*rank 1 on node%d*has left",
                     node_of_rank_1(rank));
}

static const struct story {
    const char *name;
    rank_fn *body;
} stories[] = {
    {"it leaves early", it_leaves_early},
    {"it frees a group early", it_frees_a_group_early},
    {"it frees a group before the others make it", it_frees_a_group_before_the_others_make_it},
    {"it leaves before a group is made", it_leaves_before_a_group_is_made},
    {"a group without it goes on", a_group_without_it_goes_on},
    {"requests that it took part in succeed", requests_that_it_took_part_in_succeed},
};

static const char *const placements[] = {"000", "012", "0110"};

static void a_rank_goes(void **state) {
    const struct story *story = *state;
    for (size_t i = 0; i < ARRAY_LEN(placements); i++)
        drill_run(drill_shared(), (struct ranks_options){.placement = placements[i],
                                                         .body = story->body,
                                                         .context = placements[i]});
}

static const struct last_call {
    const char *name;
    struct workload workload;
    bool broadcasts; /* Its root can finish long before the others. */
} last_calls[] = {
    {"a small allreduce", .workload = {.count = COUNT_SMALL}},
    {"a chunked allreduce", .workload = {.count = COUNT_CHUNKED}},
    {"shared buffers", .workload = {COUNT_CHUNKED, .shared = true, .nonblocking = true}},
    {"a user's operation", .workload = {COUNT_CHUNKED, .user_op = true}},
    {"a small bcast", {.count = COUNT_SMALL}, true},
    {"a bcast beyond the credit", {.count = 2 * MIB}, true},
};

static void broadcast(const struct rank *rank, size_t count) {
    uint32_t *values = calloc(count, sizeof *values);
    values[count - 1] = 7 + (uint32_t)rank->rank;
    assert_ok(colld_bcast(rank->world, values, count, COLLD_UINT32, 0, NULL));
    assert_int_equal(values[count - 1], 7);
}

static void call_and_exit(struct rank *rank) {
    const struct last_call *row = rank->context;
    if (row->broadcasts)
        broadcast(rank, row->workload.count);
    else
        assert_ok(workload_try(rank->world, row->workload));
    _exit(EXIT_SUCCESS);
}

static void exiting_without_leaving_spares_the_last_call(void **state) {
    for (size_t i = 0; i < LAST_CALL_ROUNDS * ARRAY_LEN(placements); i++)
        ranks_run(drill_shared()->cluster,
                  (struct ranks_options){.placement = placements[i % ARRAY_LEN(placements)],
                                         .body = call_and_exit,
                                         .context = *state});
    drill_assert_recovered(drill_shared());
}

int main(void) {
    int failures = RUN_DRILL_ROWS(kill_rows, a_rank_is_killed_at_any_instant);
    failures += RUN_DRILL_ROWS(stories, a_rank_goes);
    failures += RUN_DRILL_ROWS(last_calls, exiting_without_leaving_spares_the_last_call);
    return failures + drills_stop();
}
