/* A firewall that stops the data and lets the heartbeats through gives an error, not a hang. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/workload.h"

#define PLACEMENT "01"

static const struct row {
    const char *name;
    bool from_the_start;
} rows[] = {{"from the start", true}, {"while data is flowing", false}};

static void work_until_blocked(struct rank *rank) {
    const struct row *row = rank->context;
    struct workload workload = {.count = COUNT_SMALL};
    assert_fails(row->from_the_start ? workload_try(rank->world, workload)
                                     : workload_endure(rank, rank->world, workload),
                 COLLD_ERR_PEER_LOST, "lost rank*daemon on node?*check colld and the network");
}

static void block_data_ports(const struct cluster *cluster) {
    for (int host = 0; host < cluster->options.nodes; host++)
        partition_drop(cluster, host, "input", "tcp dport 7480");
}

static void blocked_data_is_noticed(void **state) {
    const struct row *row = *state;
    struct cluster *cluster = cluster_start((struct cluster_options){
        .nodes = 2,
        .own_hosts = true,
        .arguments = WORDS("--data-ports", "7480-7480", "--workers", "1", "--peer-timeout", "3")});
    if (row->from_the_start)
        block_data_ports(cluster);
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){PLACEMENT, .body = work_until_blocked, .context = row});
    if (!row->from_the_start) {
        workload_await_start(ranks, PLACEMENT);
        block_data_ports(cluster);
    }
    ranks_finish(ranks);
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, blocked_data_is_noticed);
}
