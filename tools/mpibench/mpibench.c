/* Times, in plain MPI, what a sweep of single calls with equal blocks leaves out. Build it with any
 * MPI, and run it with and without the layer on hosts that share one clock:
 *
 *     mpicc -O2 tools/mpibench/mpibench.c -o mpibench && mpirun -n 8 ./mpibench [NAME...]
 *
 * It prints "NAME BYTES MICROSECONDS": the median time from the first rank in to the last rank out.
 * The bytes are those of the largest buffer. A skewed call has nearly all of them in one block. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define FLOATS(buffer, count) buffer, count, MPI_FLOAT

enum { MAX_RANKS = 1024, MAX_ROUNDS = 500, MIN_ROUNDS = 7, WARM_ROUNDS = 3, STREAM_CALLS = 32 };
static const double SECONDS_PER_SIZE = 0.15, LATE_SECONDS = 500e-6;
static const int sizes[] = {96, 20000, 150000, 3000000};
enum { SIZES = sizeof sizes / sizeof *sizes };

static int rank, size, count, block;
static float *in, *out;
static MPI_Op user_sum;
static MPI_Datatype every_other;

static struct blocks {
    int counts[MAX_RANKS];
    int places[MAX_RANKS];
} last_is_large, next_is_large, previous_is_large;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void barrier(void) {
    MPI_Barrier(WORLD);
}

static void gather(void) {
    MPI_Gather(FLOATS(in, block), FLOATS(out, block), 0, WORLD);
}

static void scatter(void) {
    MPI_Scatter(FLOATS(in, block), FLOATS(out, block), 0, WORLD);
}

static void scan(void) {
    MPI_Scan(in, FLOATS(out, count), MPI_SUM, WORLD);
}

static void gatherv(void) {
    const struct blocks *blocks = &last_is_large;
    MPI_Gatherv(FLOATS(in, blocks->counts[rank]), out, blocks->counts, blocks->places, MPI_FLOAT, 0,
                WORLD);
}

static void allgatherv(void) {
    const struct blocks *blocks = &last_is_large;
    MPI_Allgatherv(FLOATS(in, blocks->counts[rank]), out, blocks->counts, blocks->places, MPI_FLOAT,
                   WORLD);
}

static void alltoallv(void) {
    MPI_Alltoallv(in, next_is_large.counts, next_is_large.places, MPI_FLOAT, out,
                  previous_is_large.counts, previous_is_large.places, MPI_FLOAT, WORLD);
}

static void allreduce(void) {
    MPI_Allreduce(in, FLOATS(out, count), MPI_SUM, WORLD);
}

static void reduce(void) {
    MPI_Reduce(in, FLOATS(out, count), MPI_SUM, 0, WORLD);
}

static void bcast(void) {
    MPI_Bcast(FLOATS(in, count), 0, WORLD);
}

static void bcast_with_gaps(void) {
    MPI_Bcast(in, 1, every_other, 0, WORLD);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type.
static void add(void *left, void *right, int *length, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *length; i++)
        ((float *)right)[i] += ((const float *)left)[i];
}

static void user_operation(void) {
    MPI_Allreduce(in, FLOATS(out, count), user_sum, WORLD);
}

static void split_and_use(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Barrier(reversed);
    MPI_Comm_free(&reversed);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_PERSISTENT
static MPI_Request kept;

static void persistent(void) {
    MPI_Start(&kept);
    MPI_Wait(&kept, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}
#endif

static const struct scenario {
    const char *name;
    void (*call)(void);
    bool has_no_size;
    bool is_stream; /* Calls back to back. The time is for one. */
    bool is_late;   /* The last rank comes late, and the time starts with it. */
    bool is_busy;   /* All ranks compute first, and the time starts with the last. */
} scenarios[] = {
    {"barrier", barrier, .has_no_size = true},
    {"split", split_and_use, .has_no_size = true},
    {.name = "gather", gather},
    {.name = "scatter", scatter},
    {.name = "scan", scan},
    {.name = "skewed_gatherv", gatherv},
    {.name = "skewed_allgatherv", allgatherv},
    {.name = "skewed_alltoallv", alltoallv},
    {.name = "derived_type", bcast_with_gaps},
    {.name = "user_operation", user_operation},
#ifdef HAS_PERSISTENT
    {.name = "persistent", persistent},
#endif
    {"allreduce_stream", allreduce, .is_stream = true},
    {"reduce_stream", reduce, .is_stream = true},
    {"bcast_stream", bcast, .is_stream = true},
    {"late_allreduce", allreduce, .is_late = true},
    {"busy_allreduce", allreduce, .is_busy = true},
};

static void skew(struct blocks *blocks, int large) {
    for (int peer = 0, place = 0; peer < size; place += blocks->counts[peer++]) {
        blocks->counts[peer] = peer == large ? count - (size - 1) : 1;
        blocks->places[peer] = place;
    }
}

static void begin_size(int bytes) {
    block = (bytes / (int)sizeof(float) + size - 1) / size;
    count = block * size;
    skew(&last_is_large, size - 1);
    skew(&next_is_large, (rank + 1) % size);
    skew(&previous_is_large, (rank + size - 1) % size);
    MPI_Type_vector(count / 2, 1, 2, MPI_FLOAT, &every_other);
    MPI_Type_commit(&every_other);
#ifdef HAS_PERSISTENT
    MPI_Allreduce_init(in, FLOATS(out, count), MPI_SUM, WORLD, MPI_INFO_NULL, &kept);
#endif
}

static void end_size(void) {
    MPI_Type_free(&every_other);
#ifdef HAS_PERSISTENT
    MPI_Request_free(&kept);
#endif
}

static int calls_per_round(const struct scenario *scenario) {
    return scenario->is_stream && count < 100000 ? STREAM_CALLS : 1;
}

static void compute(void) {
    for (clock_t end = clock() + (clock_t)(LATE_SECONDS * CLOCKS_PER_SEC); clock() < end;)
        continue;
}

static void run_round(const struct scenario *scenario, double *start, double *end) {
    for (int i = 0; i < count; i++)
        in[i] = (float)(i & 255);
    MPI_Barrier(WORLD);
    if (scenario->is_late && rank == size - 1)
        nanosleep(&(struct timespec){.tv_nsec = (long)(LATE_SECONDS * 1e9)}, NULL);
    if (scenario->is_busy)
        compute();
    *start = now();
    for (int call = 0; call < calls_per_round(scenario); call++)
        scenario->call();
    *end = now();
    MPI_Barrier(WORLD);
}

static int ascending(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double measure(const struct scenario *scenario) {
    static double starts[MAX_ROUNDS], ends[MAX_ROUNDS];
    double began = 0;
    for (int round = 0; round < WARM_ROUNDS; round++) {
        began = now();
        run_round(scenario, starts, ends);
    }
    double fit = SECONDS_PER_SIZE / (now() - began);
    int rounds = fit > MAX_ROUNDS ? MAX_ROUNDS : fit < MIN_ROUNDS ? MIN_ROUNDS : (int)fit;
    MPI_Bcast(&rounds, 1, MPI_INT, 0, WORLD);
    for (int round = 0; round < rounds; round++)
        run_round(scenario, &starts[round], &ends[round]);
    MPI_Allreduce(MPI_IN_PLACE, starts, rounds, MPI_DOUBLE,
                  scenario->is_late || scenario->is_busy ? MPI_MAX : MPI_MIN, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, ends, rounds, MPI_DOUBLE, MPI_MAX, WORLD);
    for (int round = 0; round < rounds; round++)
        ends[round] -= starts[round];
    qsort(ends, (size_t)rounds, sizeof *ends, ascending);
    return ends[rounds / 2] / calls_per_round(scenario);
}

static void report(const struct scenario *scenario) {
    for (int i = 0; i < (scenario->has_no_size ? 1 : SIZES); i++) {
        begin_size(sizes[i]);
        double seconds = measure(scenario);
        end_size();
        if (rank == 0)
            printf("%s %d %.2f\n", scenario->name, scenario->has_no_size ? 0 : sizes[i],
                   seconds * 1e6);
    }
}

static bool is_wanted(const char *name, char **names) {
    bool wanted = !*names;
    for (; *names; names++)
        wanted |= strcmp(*names, name) == 0;
    return wanted;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    in = calloc((size_t)sizes[SIZES - 1] + MAX_RANKS * sizeof(float), 1);
    out = calloc((size_t)sizes[SIZES - 1] + MAX_RANKS * sizeof(float), 1);
    if (size > MAX_RANKS || !in || !out) {
        fprintf(stderr, "mpibench takes at most %d ranks, and a few megabytes\n", MAX_RANKS);
        MPI_Abort(WORLD, EXIT_FAILURE);
        return EXIT_FAILURE;
    }
    MPI_Op_create(add, true, &user_sum);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (is_wanted(scenarios[i].name, argv + 1))
            report(&scenarios[i]);
    MPI_Op_free(&user_sum);
    return MPI_Finalize();
}
