/* Measures how long the last rank takes to hear of a fault, and how long the shrink then takes.
 *
 *     bazel build //tools/faultbench:detection && bazel-bin/tools/faultbench/detection [TEXT]
 *
 * Six ranks on three hosts are in a loop of small allreduces. TEXT picks the faults that have it in
 * their names. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/workload.h"
#include "tools/faultbench/samples.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#define PLACEMENT "012012"

enum { NODES = 3, VICTIM = 4, QUICK_RUNS = 15, SLOW_RUNS = 3 };

/* Shared with the ranks. Each time is that of the last rank. */
struct run {
    struct cluster *cluster;
    struct ranks *ranks;
    _Atomic enum { VICTIM_WORKS, VICTIM_LEAVES, VICTIM_DISAGREES } victim;
    _Atomic uint64_t heard_ns;
    _Atomic uint64_t shrink_called_ns;
    _Atomic uint64_t shrunk_ns;
};

static void kill_a_rank(struct run *run) {
    ranks_kill(run->ranks, VICTIM);
}

static void have_a_rank_leave(struct run *run) {
    run->victim = VICTIM_LEAVES;
}

static void have_a_rank_disagree(struct run *run) {
    run->victim = VICTIM_DISAGREES;
}

static void kill_a_daemon(struct run *run) {
    node_stop(run->cluster, 1, SIGKILL);
}

static void kill_the_root(struct run *run) {
    node_stop(run->cluster, 0, SIGKILL);
}

static void freeze_a_daemon(struct run *run) {
    process_freeze(run->cluster->nodes[1].pid);
}

static void cut_both_ways(struct run *run) {
    partition_both_ways(run->cluster, "1", "02");
}

static void cut_one_way(struct run *run) {
    partition_one_way(run->cluster, "02", "1");
}

static const struct fault {
    const char *name;
    void (*strike)(struct run *run);
    size_t runs;
} faults[] = {
    {"a rank is killed", kill_a_rank, QUICK_RUNS},
    {"a rank leaves", have_a_rank_leave, QUICK_RUNS},
    {"a rank makes another call", have_a_rank_disagree, QUICK_RUNS},
    {"a daemon is killed", kill_a_daemon, QUICK_RUNS},
    {"the root's daemon is killed", kill_the_root, QUICK_RUNS},
    {"silence: a frozen daemon", freeze_a_daemon, SLOW_RUNS},
    {"silence: a cut both ways", cut_both_ways, SLOW_RUNS},
    {"silence: a cut one way", cut_one_way, SLOW_RUNS},
};

static void raise_to(_Atomic uint64_t *latest_ns, uint64_t time_ns) {
    for (uint64_t seen = *latest_ns; seen < time_ns;)
        atomic_compare_exchange_weak(latest_ns, &seen, time_ns);
}

static void work_then_shrink(struct rank *rank) {
    struct run *run = (struct run *)rank->context;
    for (colld_status status = COLLD_OK; status == COLLD_OK; rank_step(rank)) {
        if (rank->rank == VICTIM && run->victim == VICTIM_LEAVES)
            return;
        status = rank->rank == VICTIM && run->victim == VICTIM_DISAGREES
                     ? colld_barrier(rank->world, NULL)
                     : workload_try(rank->world, (struct workload){.count = COUNT_SMALL});
    }
    uint64_t heard_ns = now_ns();
    raise_to(&run->heard_ns, heard_ns);
    colld_group *survivors;
    if (colld_shrink(rank->world, &survivors) != COLLD_OK)
        return;
    raise_to(&run->shrunk_ns, now_ns());
    raise_to(&run->shrink_called_ns, heard_ns);
}

/* Each run has a cluster of its own, so that none inherits a broken link. */
static void run_once(const struct fault *fault, uint64_t *detection_ns, uint64_t *shrink_ns) {
    struct run *run = shared_allocate(sizeof *run);
    run->cluster = cluster_start((struct cluster_options){.nodes = NODES, .own_hosts = true});
    run->ranks = ranks_start(
        run->cluster,
        (struct ranks_options){.placement = PLACEMENT, .body = work_then_shrink, .context = run});
    workload_await_start(run->ranks, PLACEMENT);
    uint64_t struck_ns = now_ns();
    fault->strike(run);
    ranks_finish(run->ranks);
    *detection_ns = run->heard_ns - struck_ns;
    *shrink_ns = run->shrunk_ns - run->shrink_called_ns;
    clusters_stop(NULL);
}

static void print_spread(uint64_t *times_ns, size_t count) {
    printf(" %10.1f %10.1f", samples_percentile(times_ns, count, 50) / NS_PER_MS,
           samples_percentile(times_ns, count, 100) / NS_PER_MS);
}

static void measure(const struct fault *fault) {
    uint64_t detection_ns[QUICK_RUNS];
    uint64_t shrink_ns[QUICK_RUNS];
    for (size_t i = 0; i < fault->runs; i++)
        run_once(fault, &detection_ns[i], &shrink_ns[i]);
    printf("%-28s %4zu", fault->name, fault->runs);
    print_spread(detection_ns, fault->runs);
    print_spread(shrink_ns, fault->runs);
    putchar('\n');
}

int main(int argc, char **argv) {
    if (!hosts_are_possible()) {
        fprintf(stderr, "This makes network namespaces; run it as root.\n");
        return EXIT_FAILURE;
    }
    printf("%-28s %4s %10s %10s %10s %10s\n", "fault", "runs", "error, ms", "at worst",
           "shrink, ms", "at worst");
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        if (argc < 2 || strstr(faults[i].name, argv[1]))
            measure(&faults[i]);
    return EXIT_SUCCESS;
}
