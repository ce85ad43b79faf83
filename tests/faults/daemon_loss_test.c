/* A daemon ends under a running job. Every rank gets an error, and only that daemon restarts. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>
#include <unistd.h>

/* The job's root is on the node of rank 0, and a bystander runs on the two that are spared. */
static const struct row {
    const char *name;
    const char *placement;
    int lost_node;
    int signal;
    struct workload workload;
} rows[] = {
    {"the root is killed", "0120", 0, SIGKILL, {.count = COUNT_CHUNKED}},
    {"another node is killed", "0121", 1, SIGKILL, {.count = COUNT_CHUNKED}},
    {"in small calls", "012", 2, SIGKILL, {.count = COUNT_SMALL}},
    {"in calls left to it", "0011", 1, SIGKILL, {COUNT_CHUNKED, true, .nonblocking = true}},
    {"in a user's operation", "0101", 0, SIGKILL, {COUNT_CHUNKED, .user_op = true}},
    {"a job's only node is killed", "11", 1, SIGKILL, {.count = COUNT_CHUNKED}},
    {"under a rank that never waits", "2", 2, SIGKILL, {.count = COUNT_SMALL}},
    {"the root is terminated", "0120", 0, SIGTERM, {.count = COUNT_CHUNKED}},
    {"another node is terminated", "0121", 1, SIGTERM, {COUNT_CHUNKED, .shared = true}},
    {"a job's only node is interrupted", "22", 2, SIGINT, {.count = COUNT_SMALL}},
};

static void work_until_a_daemon_ends(struct rank *rank) {
    const struct row *row = rank->context;
    colld_status status = workload_endure(rank, rank->world, row->workload);
    int lost_rank = (int)(strchr(row->placement, '0' + row->lost_node) - row->placement);
    if (rank->node == row->lost_node)
        assert_fails(status, COLLD_ERR_NO_DAEMON, "rank %d on node%d: *daemon*stopped*restart",
                     rank->rank, rank->node);
    else
        assert_fails(status, COLLD_ERR_PEER_LOST, "lost rank %d*daemon on node%d*restart the job",
                     lost_rank, row->lost_node);
}

static void end_daemon(struct cluster *cluster, int node, int signal) {
    int wait_status = node_stop(cluster, node, signal);
    if (signal == SIGKILL)
        return;
    assert_int_equal(wait_status, 0);
    assert_int_equal(access(cluster->nodes[node].socket.text, F_OK), -1);
}

static void a_daemon_ends_under_a_job(void **state) {
    static const char *const spared[] = {"12", "02", "01"};
    const struct row *row = *state;
    struct cluster *cluster = drill_shared()->cluster;
    struct bystander *bystander = bystander_start(cluster, spared[row->lost_node]);
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){.placement = row->placement,
                                                    .body = work_until_a_daemon_ends,
                                                    .context = row});
    workload_await_start(ranks, row->placement);

    uint64_t ended_ns = now_ns();
    end_daemon(cluster, row->lost_node, row->signal);
    node_start(cluster, row->lost_node);
    ranks_finish(ranks);
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
    assert_in_range(now_ns() - ended_ns, 0, PROMPTLY_NS);
}

static const struct join_row {
    const char *name;
    int lost_node;
} join_rows[] = {{"the root", 0}, {"another node", 1}};

static void join_until_a_daemon_ends(struct rank *rank) {
    const struct join_row *row = rank->context;
    rank->identity.size++;
    colld_status status = colld_join(&rank->identity, &rank->world);
    if (rank->node == row->lost_node)
        assert_fails(status, COLLD_ERR_NO_DAEMON, "rank %d*daemon has stopped", rank->rank);
    else
        assert_fails(status, COLLD_ERR_PEER_LOST, "lost the daemon on node%d", row->lost_node);
}

static void a_daemon_is_killed_during_a_join(void **state) {
    const struct join_row *row = *state;
    struct cluster *cluster = drill_shared()->cluster;
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){.placement = "01",
                                                    .body = join_until_a_daemon_ends,
                                                    .body_joins = true,
                                                    .context = row});
    AWAIT(node_job_count(cluster, 0) == 1 && node_job_count(cluster, 1) == 1);
    drill_await_root(drill_shared());
    node_stop(cluster, row->lost_node, SIGKILL);
    node_start(cluster, row->lost_node);
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

int main(void) {
    int failures = RUN_DRILL_ROWS(rows, a_daemon_ends_under_a_job);
    failures += RUN_DRILL_ROWS(join_rows, a_daemon_is_killed_during_a_join);
    return failures + drills_stop();
}
