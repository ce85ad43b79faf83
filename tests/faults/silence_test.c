/* Faults that close no socket, so that only time tells. Each takes seconds to be noticed, so all
 * are struck first, on clusters of their own, and judged afterwards. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#define NOTICED_WITHIN_NS (50 * NS_PER_S)
/* Longer than a daemon may be silent. */
#define LONG_PAUSE_NS (6 * NS_PER_S)

#define PLACEMENT "0120"
#define FROM(host) "ip saddr " HOST_SUBNET #host
#define TO(host) "ip daddr " HOST_SUBNET #host

static const struct workload workload = {.count = COUNT_CHUNKED};

/* Rank r is the first on node r, and node 0 is the root. */
static const struct row {
    const char *name;
    int node;               /* The one that is frozen, or that drops packets. */
    const char *dropped_in; /* Conditions for nft. With neither, the daemon is frozen. */
    const char *dropped_out;
    size_t peers_kept[3];
} rows[] = {
    {"the root is frozen", 0, NULL, NULL, {0, 1, 1}},
    {"another daemon is frozen", 1, NULL, NULL, {1, 0, 1}},
    {"the root is cut off", 0, "iif eth0", "oif eth0", {0, 1, 1}},
    {"another host is cut off", 2, "iif eth0", "oif eth0", {1, 1, 0}},
    {"a host hears nothing", 1, "iif eth0", NULL, {1, 0, 1}},
    {"a host cannot be heard", 1, NULL, "oif eth0", {1, 0, 1}},
    {"two hosts reach only the root", 1, FROM(3), TO(3), {2, 1, 1}},
};

static struct run {
    struct drill drill;
    struct ranks *ranks;
    uint64_t struck_ns;
} runs[ARRAY_LEN(rows)], paused;

static bool freezes(const struct row *row) {
    return !row->dropped_in && !row->dropped_out;
}

static void drop_packets(const struct cluster *cluster, int node, const char *hook,
                         const char *condition) {
    if (condition)
        partition_drop(cluster, node, hook, condition);
}

static void assert_names_the_cut(const struct rank *rank, colld_status status) {
    const struct row *row = rank->context;
    assert_fails(status, COLLD_ERR_PEER_LOST,
                 "lost rank ?: node? lost the daemon on node?*check colld and the network");

    /* Either side of the cut may be the first to tell. */
    const char *cause = strstr(colld_last_error(), "lost rank ");
    assert_says(cause, "daemon on node%c", cause[strlen("lost rank ")]);
    assert_says(cause, "node%d", row->node);
    bool can_hang_up = row->dropped_in && !row->dropped_out;
    if (rank->node != row->node && !can_hang_up)
        assert_says(cause, "it does not answer");
}

static void work_until_silence(struct rank *rank) {
    const struct row *row = rank->context;
    colld_status status = workload_endure(rank, rank->world, workload);
    if (freezes(row) && rank->node == row->node)
        assert_fails(status, COLLD_ERR_NO_DAEMON, "on node%d: this node's daemon does not answer",
                     row->node);
    else
        assert_names_the_cut(rank, status);
    rank_step(rank);
}

static void strike(void **state) {
    const struct row *row = *state;
    struct run *run = &runs[row - rows];
    bool own_hosts = hosts_are_named() || !freezes(row);
    run->drill = drill_start((struct cluster_options){.nodes = 3, .own_hosts = own_hosts});
    const struct cluster *cluster = run->drill.cluster;
    drill_assert_recovered(&run->drill);
    run->ranks = ranks_start(
        cluster,
        (struct ranks_options){.placement = PLACEMENT, .body = work_until_silence, .context = row});
    workload_await_start(run->ranks, PLACEMENT);

    run->struck_ns = now_ns();
    if (freezes(row))
        process_freeze(cluster->nodes[row->node].pid);
    drop_packets(cluster, row->node, "input", row->dropped_in);
    drop_packets(cluster, row->node, "output", row->dropped_out);
}

static void judge(void **state) {
    const struct row *row = *state;
    struct run *run = &runs[row - rows];
    if (!run->ranks)
        skip();
    for (int rank = 0; PLACEMENT[rank]; rank++)
        ranks_await_step(run->ranks, rank, 2);
    const struct cluster *cluster = run->drill.cluster;
    for (int node = 0; node < cluster->options.nodes; node++)
        if (!freezes(row) || node != row->node)
            AWAIT(node_peer_count(cluster, node) == row->peers_kept[node]);
    assert_in_range(now_ns() - run->struck_ns, 0, NOTICED_WITHIN_NS);

    if (freezes(row))
        kill(cluster->nodes[row->node].pid, SIGCONT);
    else
        partitions_heal(cluster);
    ranks_finish(run->ranks);
    drill_assert_recovered(&run->drill);
}

static atomic_bool *resumed;

static void work_through_a_pause(struct rank *rank) {
    for (uint8_t last = false; !last; rank_step(rank)) {
        last = *resumed;
        assert_ok(workload_try(rank->world, workload));
        assert_ok(colld_allreduce(rank->world, &last, &last, 1, COLLD_UINT8, COLLD_MIN, NULL));
    }
}

static void stop_a_rank(void **state) {
    (void)state;
    resumed = shared_allocate(sizeof *resumed);
    paused.drill = *drill_shared();
    paused.ranks =
        ranks_start(paused.drill.cluster,
                    (struct ranks_options){.placement = PLACEMENT, .body = work_through_a_pause});
    workload_await_start(paused.ranks, PLACEMENT);
    process_freeze(ranks_pid(paused.ranks, 3));
    paused.struck_ns = now_ns();
}

static void a_stopped_rank_is_waited_for(void **state) {
    (void)state;
    AWAIT(now_ns() - paused.struck_ns > LONG_PAUSE_NS);
    *resumed = true;
    kill(ranks_pid(paused.ranks, 3), SIGCONT);
    ranks_finish(paused.ranks);
    drill_assert_recovered(&paused.drill);
}

int main(void) {
    const struct CMUnitTest first[] = {cmocka_unit_test(stop_a_rank)};
    const struct CMUnitTest last[] = {cmocka_unit_test(a_stopped_rank_is_waited_for)};
    int failures = cmocka_run_group_tests(first, NULL, NULL);
    failures += RUN_ROWS(rows, strike);
    failures += RUN_ROWS(rows, judge);
    failures += cmocka_run_group_tests(last, NULL, NULL);
    return failures + drills_stop();
}
