/* Measures how much a greedy job slows another job's small allreduce between two nodes.
 *
 *     bazel build //tools/faultbench:neighbours && bazel-bin/tools/faultbench/neighbours
 *
 * Each job has a rank on each node. The six processes take a core each if there are six. With two,
 * each node has one core for its daemon and both of its ranks. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"
#include "tools/faultbench/samples.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define PLACEMENT "01"
#define MEASURE_NS NS_PER_S

enum { NODES = 2, MOST_CALLS = 20000, REQUESTS = 16 };
enum role { ROLE_DAEMON, ROLE_VICTIM, ROLE_NEIGHBOUR };

static const struct neighbour {
    const char *name;
    size_t bytes; /* Of each of the requests that it keeps in flight. */
    bool takes_its_data;
} neighbours[] = {
    {"none", 0, false},
    {"floods with 8 B", 8, true},
    {"floods with 64 KiB", 64 * KIB, true},
    {"floods with 4 MiB", 4 * MIB, true},
    {"never takes its data", 4 * MIB, false},
    {"none, again", 0, false},
};

static struct {
    _Atomic uint64_t neighbour_calls;
    size_t calls;
    uint64_t total_ns;
    uint64_t times_ns[MOST_CALLS];
} * tally;

static int core_for(enum role role, int node) {
    return ((int)role * NODES + node) % (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static void take_core(struct rank *rank) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core_for(rank->context ? ROLE_NEIGHBOUR : ROLE_VICTIM, rank->node), &cores);
    assert_int_equal(sched_setaffinity(0, sizeof cores, &cores), 0);
}

static struct cluster *start_pinned_daemons(void) {
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = NODES});
    for (int node = 0; node < NODES; node++) {
        char core[16];
        snprintf(core, sizeof core, "%d", core_for(ROLE_DAEMON, node));
        node_stop(cluster, node, SIGTERM);
        cluster->options.arguments = WORDS("--cpus", core, "--workers", "1");
        node_start(cluster, node);
    }
    cluster->options.arguments = NULL;
    return cluster;
}

/* Its buffers are shared, so all of its work falls to the daemons. It runs until it is killed. */
static void be_greedy(struct rank *rank) {
    const struct neighbour *neighbour = rank->context;
    colld_request *requests[REQUESTS] = {0};
    uint8_t *memory;
    assert_ok(colld_alloc(rank->world, REQUESTS * neighbour->bytes, (void **)&memory));
    memset(memory, 1, REQUESTS * neighbour->bytes);
    rank_step(rank);
    while (rank->rank == 1 && !neighbour->takes_its_data)
        pause();
    for (size_t i = 0; colld_wait(requests[i]) == COLLD_OK; i = (i + 1) % REQUESTS) {
        uint8_t *buffer = memory + i * neighbour->bytes;
        tally->neighbour_calls += requests[i] && rank->rank == 0;
        if (colld_allreduce(rank->world, buffer, buffer, neighbour->bytes / sizeof(int32_t),
                            COLLD_INT32, COLLD_SUM, &requests[i]) != COLLD_OK)
            return;
    }
}

/* The value that is reduced says when to stop. */
static void time_small_calls(struct rank *rank) {
    assert_ok(colld_barrier(rank->world, NULL));
    uint64_t began_ns = now_ns();
    size_t calls = 0;
    tally->neighbour_calls = 0;
    for (int64_t last = false; !last; calls++) {
        uint64_t called_ns = now_ns();
        last = calls + 1 == MOST_CALLS || called_ns - began_ns > MEASURE_NS;
        assert_ok(colld_allreduce(rank->world, &last, &last, 1, COLLD_INT64, COLLD_MAX, NULL));
        if (rank->rank == 0)
            tally->times_ns[calls] = now_ns() - called_ns;
    }
    tally->calls = calls;
    tally->total_ns = now_ns() - began_ns;
}

static void measure(const struct cluster *cluster, const struct neighbour *neighbour) {
    struct ranks_options options = {.placement = PLACEMENT, .before_join = take_core};
    struct ranks *greedy = NULL;
    if (neighbour->bytes > 0) {
        struct ranks_options its = options;
        its.body = be_greedy;
        its.context = neighbour;
        greedy = ranks_start(cluster, its);
        workload_await_start(greedy, PLACEMENT);
    }
    options.body = time_small_calls;
    ranks_run(cluster, options);
    printf("%-22s %10.1f %10.1f %10.1f %16.0f\n", neighbour->name,
           samples_percentile(tally->times_ns, tally->calls, 50) / NS_PER_US,
           (double)tally->total_ns / (double)tally->calls / NS_PER_US,
           samples_percentile(tally->times_ns, tally->calls, 99) / NS_PER_US,
           (double)tally->neighbour_calls * NS_PER_S / (double)tally->total_ns);
    for (int rank = 0; greedy && rank < NODES; rank++)
        ranks_kill(greedy, rank);
    if (greedy)
        ranks_finish(greedy);
}

int main(void) {
    tally = shared_allocate(sizeof *tally);
    const struct cluster *cluster = start_pinned_daemons();
    printf("%-22s %10s %10s %10s %16s\n", "the neighbour", "median, us", "mean", "99%",
           "its calls per s");
    for (size_t i = 0; i < ARRAY_LEN(neighbours); i++)
        measure(cluster, &neighbours[i]);
    return clusters_stop(NULL);
}
