/* What a reverse call costs beside the forward one, and how much memory its record takes.
 *
 *     bazel build //tools/adjointbench //tools:programs
 *     bazel-bin/tools/bin/colldctl run -n 2 -- bazel-bin/tools/adjointbench/adjointbench [NAME...]
 *
 * A time is the slowest rank's for a batch of calls, divided by their number. Each rank first
 * writes its buffers, as a solver would have, and from 64 KiB a batch is one call, so that no input
 * waits in another core's cache. A row's batches take turns, and the median is shown. "transpose"
 * is the plain call that moves the data of the reverse, such as a reduce for a bcast. The ratio
 * divides the reverse by the slower of the two plain calls. */
#include "colld_adjoint.h"
#include "proto/base.h"
#include "tools/faultbench/samples.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

enum { BATCHES = 15, BATCH_NS = 200000, LONE_BYTES = 64 * KIB, WEIGHED_RECORDS = 16, TAG = 0 };
#define TYPE COLLD_FLOAT64

/* The bytes of a rank's larger buffer. */
static const size_t sizes[] = {16, 4 * KIB, 64 * KIB, MIB, 16 * MIB};

struct bench {
    colld_group *world;
    colld_ad *ad;
    int rank, size;
    size_t count, block; /* Of the whole buffer, and of a rank's share. */
    size_t *counts, *displacements;
    double *in, *out;
    colld_window *window; /* On `out`. */
    colld_ad_window *recorded_window;
    colld_record *records[2];
};

static void must(colld_status status) {
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Without `records`, it makes the plain call. */
typedef void call_fn(struct bench *b, colld_record **records);

#define COLLECTIVE(name, ...)                                             \
    static void name(struct bench *b, colld_record **records) {           \
        must(records ? colld_ad_##name(b->ad, __VA_ARGS__, records, NULL) \
                     : colld_##name(b->world, __VA_ARGS__, NULL));        \
    }

COLLECTIVE(bcast, b->in, b->count, TYPE, 0)
COLLECTIVE(reduce, b->in, b->out, b->count, TYPE, COLLD_SUM, 0)
COLLECTIVE(allreduce, b->in, b->out, b->count, TYPE, COLLD_SUM)
COLLECTIVE(gather, b->in, b->out, b->block, TYPE, 0)
COLLECTIVE(scatter, b->in, b->out, b->block, TYPE, 0)
COLLECTIVE(allgather, b->in, b->out, b->block, TYPE)
COLLECTIVE(reduce_scatter_block, b->in, b->out, b->block, TYPE, COLLD_SUM)
COLLECTIVE(alltoall, b->in, b->out, b->block, TYPE)
COLLECTIVE(alltoallv, b->in, b->counts, b->displacements, b->out, b->counts, b->displacements, TYPE)
COLLECTIVE(scan, b->in, b->out, b->count, TYPE, COLLD_SUM)

static int next_rank(const struct bench *b) {
    return (b->rank + 1) % b->size;
}

/* Each rank sends to the next. */
static void messages(struct bench *b, colld_record **records) {
    int before = (b->rank + b->size - 1) % b->size;
    if (records) {
        colld_ad_request *send;
        must(colld_ad_send(b->ad, b->in, b->count, TYPE, next_rank(b), TAG, &records[0], &send));
        must(colld_ad_recv(b->ad, b->out, b->count, TYPE, before, TAG, NULL, &records[1], NULL));
        must(colld_ad_wait(send));
    } else {
        colld_request *send;
        must(colld_send(b->world, b->in, b->count, TYPE, next_rank(b), TAG, &send));
        must(colld_recv(b->world, b->out, b->count, TYPE, before, TAG, NULL, NULL));
        must(colld_wait(send));
    }
}

#define EPOCH(name, ...)                                                                      \
    static void name(struct bench *b, colld_record **records) {                               \
        must(records ? colld_ad_##name(b->recorded_window, __VA_ARGS__, next_rank(b), 0)      \
                     : colld_##name(b->window, __VA_ARGS__, next_rank(b), 0));                \
        must(records ? colld_ad_fence(b->recorded_window, records) : colld_fence(b->window)); \
    }

EPOCH(put, b->in, b->count, TYPE)
EPOCH(get, b->in, b->count, TYPE)
EPOCH(accumulate, b->in, b->count, TYPE, COLLD_SUM)

static const struct operation {
    const char *name;
    call_fn *call, *transpose;
    bool is_epoch;
} operations[] = {
    {"bcast", bcast, reduce, false},
    {"reduce", reduce, bcast, false},
    {"allreduce", allreduce, allreduce, false},
    {"gather", gather, scatter, false},
    {"scatter", scatter, gather, false},
    {"allgather", allgather, reduce_scatter_block, false},
    {"reduce_scatter", reduce_scatter_block, allgather, false},
    {"alltoall", alltoall, alltoall, false},
    {"alltoallv", alltoallv, alltoallv, false},
    {"scan", scan, scan, false},
    {"messages", messages, messages, false},
    {"put", put, get, true},
    {"get", get, accumulate, true},
    {"accumulate", accumulate, get, true},
};

static void free_records(colld_record **records) {
    colld_record_free(records[0]);
    colld_record_free(records[1]);
}

enum column { FORWARD, TRANSPOSE, RECORDING, REVERSE, COLUMNS };

static void call_once(struct bench *b, const struct operation *operation, enum column column) {
    colld_record *records[2] = {NULL};
    if (column == FORWARD || column == TRANSPOSE) {
        (column == FORWARD ? operation->call : operation->transpose)(b, NULL);
    } else if (column == RECORDING) {
        operation->call(b, records);
        free_records(records);
    } else if (operation->is_epoch) {
        must(colld_record_reverse_epoch(b->records[0], b->out, (void *[]){b->in}, 1));
    } else {
        if (b->records[1])
            must(colld_record_reverse(b->records[1], b->in, b->out));
        must(colld_record_reverse(b->records[0], b->in, b->out));
    }
}

static uint64_t time_batch(struct bench *b, const struct operation *operation, enum column column,
                           uint64_t calls) {
    memset(b->in, 0, b->count * sizeof(double));
    memset(b->out, 0, b->count * sizeof(double));
    must(colld_barrier(b->world, NULL));
    uint64_t start = now_ns();
    for (uint64_t i = 0; i < calls; i++)
        call_once(b, operation, column);
    uint64_t ns = now_ns() - start;
    must(colld_allreduce(b->world, &ns, &ns, 1, COLLD_UINT64, COLLD_MAX, NULL));
    return ns;
}

/* What the allocator gets back when the records go, so it does not rest on their own account. */
static size_t weigh_records(struct bench *b, const struct operation *operation) {
    colld_record *records[WEIGHED_RECORDS][2] = {{NULL}};
    for (int i = 0; i < WEIGHED_RECORDS; i++)
        operation->call(b, records[i]);
    size_t before = 0;
    for (int i = 0; i < WEIGHED_RECORDS; i++) {
        if (i == WEIGHED_RECORDS / 2) /* By now malloc's small caches are full. */
            before = mallinfo2().uordblks + mallinfo2().hblkhd;
        free_records(records[i]);
    }
    return (before - mallinfo2().uordblks - mallinfo2().hblkhd) / (WEIGHED_RECORDS / 2);
}

static void measure(struct bench *b, const struct operation *operation, const char *memory) {
    b->records[1] = NULL;
    operation->call(b, b->records);
    for (enum column column = 0; column < COLUMNS; column++)
        time_batch(b, operation, column, 1);
    uint64_t calls = 1;
    while (b->count * sizeof(double) < LONE_BYTES / 2 &&
           time_batch(b, operation, FORWARD, calls) < BATCH_NS)
        calls *= 2;

    uint64_t ns[COLUMNS][BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
        for (enum column column = 0; column < COLUMNS; column++)
            ns[column][batch] = time_batch(b, operation, column, calls);
    double us[COLUMNS];
    for (enum column column = 0; column < COLUMNS; column++)
        us[column] = samples_percentile(ns[column], BATCHES, 50) / (double)(calls * NS_PER_US);
    size_t record_bytes = weigh_records(b, operation);
    if (b->rank == 0)
        printf("%-14s %-6s %8zu %9.2f %9.2f %9.2f %9.2f %5.2f %6zu\n", operation->name, memory,
               b->count * sizeof(double), us[FORWARD], us[TRANSPOSE], us[RECORDING], us[REVERSE],
               us[REVERSE] / MAX(us[FORWARD], us[TRANSPOSE]), record_bytes);
    free_records(b->records);
}

static void *allocate(const struct bench *b, size_t bytes, bool shared) {
    void *memory = NULL;
    if (shared)
        must(colld_alloc(b->world, bytes, &memory));
    else if (!(memory = malloc(bytes)))
        must(colld_set_error(COLLD_ERR_RESOURCE, "out of memory"));
    return memory;
}

static bool is_chosen(const struct operation *operation, char **names) {
    for (char **name = names; *name; name++)
        if (strcmp(*name, operation->name) == 0)
            return true;
    return !*names;
}

static void measure_size(struct bench *b, size_t bytes, bool shared, char **names) {
    b->block = MAX(bytes / sizeof(double) / (size_t)b->size, 1);
    b->count = b->block * (size_t)b->size;
    bytes = b->count * sizeof(double);
    for (int rank = 0; rank < b->size; rank++) {
        b->counts[rank] = b->block;
        b->displacements[rank] = (size_t)rank * b->block;
    }
    b->in = allocate(b, bytes, shared);
    b->out = allocate(b, bytes, shared);
    colld_record *opening;
    must(colld_window_create(b->world, b->out, bytes, &b->window));
    must(colld_ad_window_create(b->ad, b->out, bytes, &b->recorded_window));
    must(colld_fence(b->window));
    must(colld_ad_fence(b->recorded_window, &opening));
    colld_record_free(opening);

    for (size_t i = 0; i < ARRAY_LEN(operations); i++)
        if (is_chosen(&operations[i], names))
            measure(b, &operations[i], shared ? "shared" : "malloc");

    must(colld_ad_window_free(b->recorded_window));
    must(colld_window_free(b->window));
    for (int i = 0; i < 2; i++)
        if (shared)
            must(colld_free(i ? b->out : b->in));
        else
            free(i ? b->out : b->in);
}

int main(int argc, char **argv) {
    (void)argc;
    struct bench b = {0};
    must(colld_join(NULL, &b.world));
    must(colld_ad_create(b.world, NULL, &b.ad));
    b.rank = colld_rank(b.world);
    b.size = colld_size(b.world);
    b.counts = allocate(&b, 2 * (size_t)b.size * sizeof(size_t), false);
    b.displacements = b.counts + b.size;
    if (b.rank == 0)
        printf("%-14s %-6s %8s %9s %9s %9s %9s %5s %6s\n%40s %9s %9s %9s %12s\n", "operation",
               "memory", "bytes", "forward", "transpose", "recording", "reverse", "ratio", "record",
               "us", "us", "us", "us", "bytes");
    for (int shared = 0; shared < 2; shared++)
        for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
            measure_size(&b, sizes[i], shared, argv + 1);
    free(b.counts);
    must(colld_ad_free(b.ad));
    must(colld_leave(b.world));
    return EXIT_SUCCESS;
}
