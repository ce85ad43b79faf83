/* Times messages and windows between two ranks, and checks what arrives.
 *
 *     bazel build //tools/pairbench:pairs && mpirun -n 2 bazel-bin/tools/pairbench/pairs
 *     mpicc -O2 -D_GNU_SOURCE -I. tools/pairbench/{pairs,on_mpi}.c -o pairs && mpirun -n 2 ./pairs
 *
 * With an argument, it times epochs of up to a million puts instead. */
#include "library.h"
#include "proto/base.h"
#include "tools/faultbench/samples.h"

#include <stdio.h>
#include <sys/resource.h>

enum { ELEMENTS = 1 << 21, MOST_ROUNDS = 1000, FEWEST_ROUNDS = 5 };
#define TRIAL_NS (150 * NS_PER_MS)

struct trial {
    const char *name;
    void (*round)(const struct trial *trial);
    size_t accesses;
    size_t count; /* Of doubles in each. They leave gaps, so that no library can merge them. */
};

static int rank;
static double *window, *buffer;

static void ping_pong(const struct trial *trial) {
    if (rank == 0)
        library_send(buffer, trial->count * sizeof(double), 1);
    library_receive(window, trial->count * sizeof(double), !rank);
    if (rank == 1)
        library_send(buffer, trial->count * sizeof(double), 0);
}

static void put(const struct trial *trial) {
    for (size_t i = 0; i < trial->accesses; i++)
        library_put(buffer + i, trial->count, !rank, 2 * i);
    library_fence();
}

static void get(const struct trial *trial) {
    for (size_t i = 0; i < trial->accesses; i++)
        library_get(buffer + i, trial->count, !rank, 2 * i);
    library_fence();
}

static void add(const struct trial *trial) {
    for (size_t i = 0; i < trial->accesses; i++)
        library_add(buffer + i, trial->count, !rank, 2 * i);
    library_fence();
}

static const struct trial usual_trials[] = {{"round_trip_8B", ping_pong, 1, 1},
                                            {"round_trip_64K", ping_pong, 1, 8192},
                                            {"round_trip_4M", ping_pong, 1, 524288},
                                            {"1_put_8B", put, 1, 1},
                                            {"1000_puts_8B", put, 1000, 1},
                                            {"1000_gets_8B", get, 1000, 1},
                                            {"1000_sums_8B", add, 1000, 1},
                                            {"1_put_4M", put, 1, 524288},
                                            {"1_get_4M", get, 1, 524288},
                                            {0}};

static const struct trial growing_trials[] = {{"10000_puts_8B", put, 10000, 1},
                                              {"100000_puts_8B", put, 100000, 1},
                                              {"1000000_puts_8B", put, 1000000, 1},
                                              {0}};

/* It also warms up. */
static bool gives_right_data(const struct trial *trial) {
    double *from = trial->round == get ? window : buffer;
    double *to = trial->round == get ? buffer : window;
    for (size_t i = 0; i < ELEMENTS; i++) {
        from[i] = 1 + rank;
        to[i] = 0;
    }
    library_fence();
    trial->round(trial);
    bool is_right =
        to[(trial->accesses - 1) * (trial->round == get ? 1 : 2) + trial->count - 1] == 2 - rank;
    library_fence();
    return is_right;
}

static uint64_t time_round(const struct trial *trial) {
    uint64_t began = now_ns();
    trial->round(trial);
    return now_ns() - began;
}

static void measure(const struct trial *trial) {
    static uint64_t times_ns[MOST_ROUNDS];
    size_t rounds = MAX(MIN(TRIAL_NS / time_round(trial), MOST_ROUNDS), FEWEST_ROUNDS);
    if (rank == 0)
        library_send(&rounds, sizeof rounds, 1);
    else
        library_receive(&rounds, sizeof rounds, 0);
    for (size_t round = 0; round < rounds; round++)
        times_ns[round] = time_round(trial);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("%-16s %12.2f us %6ld MiB\n", trial->name,
               samples_percentile(times_ns, rounds, 50) / NS_PER_US, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv) {
    (void)argv;
    window = calloc(ELEMENTS, sizeof *window);
    buffer = calloc(ELEMENTS, sizeof *buffer);
    rank = library_start(window, ELEMENTS * sizeof *window);
    for (const struct trial *trial = argc > 1 ? growing_trials : usual_trials; trial->name;
         trial++) {
        if (!gives_right_data(trial)) {
            fprintf(stderr, "%s gave wrong data\n", trial->name);
            return EXIT_FAILURE;
        }
        measure(trial);
    }
    library_stop();
    return EXIT_SUCCESS;
}
