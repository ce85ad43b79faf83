/* Buffers whose sizes and offsets do not fit 32 bits. It needs 12 GiB of free memory. An argument
 * selects rows by a pattern of their names. */
#include "tests/collectives/scenario.h"
#include "tests/faults/kit/census.h"

#define GIB (1024 * MIB)
#define ONCE .algorithms = WORDS(""), .one_way = true
#define IN_PLACE .in_place = IN_PLACE_EVERYWHERE
#define BYTE_BLOCKS .type = COLLD_UINT8, .full_blocks = true

/* Scratch for the chunks in flight, messages on credit, and UCX's own buffers. */
#define DAEMON_GROWTH_KIB (32 * KIB)

static const struct scenario scenarios[] = {
    {"bcast of 2^29 int32", WORDS("01"), ONLY(BCAST), {.count = 1 << 29}, ONCE},
    {"reductions of 2^29 int32",
     WORDS("01"),
     ONLY(REDUCE) | ONLY(ALLREDUCE) | ONLY(SCAN) | ONLY(EXSCAN),
     {.count = 1 << 29, IN_PLACE},
     ONCE},
    {"gathers of 2^30 bytes from each of 3 ranks",
     WORDS("010"),
     ONLY(GATHER) | ONLY(GATHERV),
     {BYTE_BLOCKS, .count = GIB},
     ONCE},
    {"gatherv with displacements past 2^32",
     WORDS("00000", "01011"),
     ONLY(GATHERV),
     {BYTE_BLOCKS, .count = GIB + 1, .shared_outputs = "y", IN_PLACE},
     ONCE},
    {"scatters of 2^30 bytes to each of 3 ranks",
     WORDS("010"),
     ONLY(SCATTER) | ONLY(SCATTERV),
     {BYTE_BLOCKS, .count = GIB},
     ONCE},
    {"allgathers past 2^32 bytes",
     WORDS("01"),
     ONLY(ALLGATHER) | ONLY(ALLGATHERV),
     {BYTE_BLOCKS, .count = 2 * GIB + 1, IN_PLACE},
     ONCE},
    {"alltoalls past 2^32 bytes",
     WORDS("01"),
     ONLY(ALLTOALL) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW),
     {BYTE_BLOCKS, .count = 2 * GIB + 1, IN_PLACE},
     ONCE},
    {"reduce_scatters past 2^32 bytes",
     WORDS("01"),
     ONLY(REDUCE_SCATTER) | ONLY(REDUCE_SCATTER_BLOCK),
     {BYTE_BLOCKS, .count = 2 * GIB + 1, IN_PLACE},
     ONCE},
    {"5 GiB of ordinary memory",
     WORDS("00", "01"),
     ONLY(ALLREDUCE),
     {BYTE_BLOCKS, .count = 5 * GIB, IN_PLACE},
     ONCE},
    {"5 GiB of shared memory",
     WORDS("00", "01"),
     ONLY(ALLREDUCE),
     {BYTE_BLOCKS, .count = 5 * GIB, .shared_inputs = "y", .calls = "n", IN_PLACE},
     ONCE},
};

static uint64_t private_kib(const struct cluster *cluster) {
    uint64_t most = 0;
    for (int node = 0; node < cluster->options.nodes; node++)
        most = MAX(most, census_figure(cluster->nodes[node].pid, "RssAnon"));
    return most;
}

/* The watcher ends only if a daemon grows too much. */
static void play_under_watch(struct rank *rank) {
    pid_t watcher = rank->rank == 0 ? process_fork() : -1;
    if (watcher == 0) {
        uint64_t limit_kib = private_kib(rank->cluster) + DAEMON_GROWTH_KIB;
        for (;; nap())
            assert_in_range(private_kib(rank->cluster), 0, limit_kib);
    }
    scenario_play(rank);
    if (watcher < 0)
        return;
    assert_false(process_has_ended(watcher, NULL));
    process_kill(watcher);
}

static void results_are_right_and_daemons_stay_small(void **state) {
    const struct scenario *scenario = *state;
    for (const char *const *placement = scenario->placements; *placement; placement++)
        ranks_run_alone(
            (struct ranks_options){*placement, play_under_watch, scenario, .body_joins = true});
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return RUN_CLUSTER_ROWS(scenarios, results_are_right_and_daemons_stay_small);
}
