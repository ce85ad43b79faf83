/* Every collective that moves data, against MPI's own, with datatypes that differ between ranks.
 * Whole buffers are compared, so a write to a gap is caught too. */
#include "tests/mpi/checker.h"

#include <stdlib.h>
#include <string.h>

enum movement {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    MOVEMENTS
};

/* Ways to lay out a pair of ints. */
enum layout { PLAIN, CONTIGUOUS, STRIDED, LISTED, SWAPPED, LAYOUTS };

struct trial {
    enum movement movement;
    int pairs; /* In a block of average size. */
    bool in_place;
    bool mixed; /* Otherwise all ranks use plain ints. */
    int root;
};

struct side {
    int *base; /* In the middle of the memory, as some displacements are negative. */
    MPI_Datatype type;
    int count;
    count_type counts[MAX_SIZE];
    offset_type displacements[MAX_SIZE];
    offset_type offsets[MAX_SIZE];
    MPI_Datatype types[MAX_SIZE];
};

static MPI_Datatype type_create(enum layout layout) {
    MPI_Datatype type = MPI_INT;
    if (layout == CONTIGUOUS)
        SIZED(MPI_Type_contiguous)(2, MPI_INT, &type);
    if (layout == STRIDED)
        MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    if (layout >= LISTED)
        MPI_Type_create_indexed_block(2, 1, (int[]){layout == SWAPPED, layout == LISTED}, MPI_INT,
                                      &type);
    if (layout != PLAIN)
        MPI_Type_commit(&type);
    return type;
}

static size_t memory_ints(const struct trial *trial) {
    return 2 * 3 * (size_t)(2 * trial->pairs + 1) * (size_t)size;
}

static int pairs_with(const struct trial *trial, int peer) {
    bool both_matter = trial->movement >= ALLTOALLV;
    return (peer + (both_matter ? rank : 0) + 1) % 3 * trial->pairs;
}

/* Varied blocks lie in reverse order, with gaps. */
static struct side side_create(const struct trial *trial, int *memory, int turn) {
    enum layout layout = trial->mixed ? (rank + turn + trial->root) % LAYOUTS : PLAIN;
    int per_pair = layout == PLAIN ? 2 : 1;
    struct side side = {.type = type_create(layout), .count = trial->pairs * per_pair};
    side.base = memory + memory_ints(trial) / 2;
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(side.type, &lower_bound, &extent);
    for (int peer = 0; peer < size; peer++) {
        side.counts[peer] = pairs_with(trial, peer) * per_pair;
        side.displacements[peer] = (size / 2 - peer) * (2 * trial->pairs + 1) * per_pair;
        side.offsets[peer] = side.displacements[peer] * (int)extent;
        side.types[peer] = side.type;
    }
    return side;
}

static void sides_destroy(struct side *in, struct side *out) {
    if (in->type != MPI_INT)
        MPI_Type_free(&in->type);
    if (out->type != MPI_INT)
        MPI_Type_free(&out->type);
}

static void start(const struct trial *trial, enum mode mode, const struct side *in,
                  const struct side *out, MPI_Request *request) {
    int root = trial->root;
    const void *from = trial->in_place ? MPI_IN_PLACE : in->base;
    const void *gathered = rank == root ? from : in->base;
    void *scattered = trial->in_place && rank == root ? MPI_IN_PLACE : out->base;
    switch (trial->movement) {
    case BCAST:
        CALL(mode, request, Bcast, bcast, out->base, out->count, out->type, root);
        break;
    case GATHER:
        CALL(mode, request, Gather, gather, gathered, in->count, in->type, out->base, out->count,
             out->type, root);
        break;
    case GATHERV:
        CALL(mode, request, Gatherv, gatherv, gathered, in->counts[rank], in->type, out->base,
             out->counts, out->displacements, out->type, root);
        break;
    case SCATTER:
        CALL(mode, request, Scatter, scatter, in->base, in->count, in->type, scattered, out->count,
             out->type, root);
        break;
    case SCATTERV:
        CALL(mode, request, Scatterv, scatterv, in->base, in->counts, in->displacements, in->type,
             scattered, out->counts[rank], out->type, root);
        break;
    case ALLGATHER:
        CALL(mode, request, Allgather, allgather, from, in->count, in->type, out->base, out->count,
             out->type);
        break;
    case ALLGATHERV:
        CALL(mode, request, Allgatherv, allgatherv, from, in->counts[rank], in->type, out->base,
             out->counts, out->displacements, out->type);
        break;
    case ALLTOALL:
        CALL(mode, request, Alltoall, alltoall, from, in->count, in->type, out->base, out->count,
             out->type);
        break;
    case ALLTOALLV:
        CALL(mode, request, Alltoallv, alltoallv, from, in->counts, in->displacements, in->type,
             out->base, out->counts, out->displacements, out->type);
        break;
    default:
        CALL(mode, request, Alltoallw, alltoallw, from, in->counts, in->offsets, in->types,
             out->base, out->counts, out->offsets, out->types);
    }
}

static void fill(const void *context) {
    const struct memory *memory = context;
    for (size_t i = 0; i < memory->bytes / sizeof(int); i++)
        ((int *)memory->for_host)[i] = (int)i * MAX_SIZE + rank;
    memory_send_to_mpi(memory);
}

/* The result holds the input and then the output. */
static struct memory run(const struct trial *trial, enum mode mode, enum memory_kind kind) {
    struct memory memory = memory_create(kind, 2 * memory_ints(trial) * sizeof(int));
    if (mode != PERSISTENT || !is_bold)
        fill(&memory);
    struct side in = side_create(trial, memory.for_mpi, 0);
    struct side out = side_create(trial, (int *)memory.for_mpi + memory_ints(trial), 1);
    MPI_Request request = MPI_REQUEST_NULL;
    start(trial, mode, &in, &out, &request);
    if (is_bold)
        sides_destroy(&in, &out);
    finish_call(mode, &request, fill, &memory);
    memory_fetch_for_host(&memory);
    if (!is_bold)
        sides_destroy(&in, &out);
    return memory;
}

static void compare(const struct trial *trial, int turn) {
    struct memory expected = run(trial, REFERENCE, ORDINARY);
    for (enum mode mode = BLOCKING; mode < MODES; mode++) {
        enum memory_kind kind = choose_memory(turn + mode);
        note("movement %d, %d pairs, in place %d, mixed %d, root %d, mode %d, memory %d",
             trial->movement, trial->pairs, trial->in_place, trial->mixed, trial->root, mode, kind);
        struct memory got = run(trial, mode, kind);
        CHECK_BYTES(got.for_host, expected.for_host, got.bytes);
        memory_destroy(got);
    }
    memory_destroy(expected);
}

static void check_sending_from_the_output(void) {
    int ranks[MAX_SIZE] = {0};
    ranks[rank] = rank + 1;
    MPI_Allgather(&ranks[rank], 1, MPI_INT, ranks, 1, MPI_INT, WORLD);
    for (int peer = 0; peer < size; peer++)
        CHECK(ranks[peer] == peer + 1);
}

/* One base for both sides does not mean in place, and one block may be sent to every rank. */
static void check_interleaved_blocks(void) {
    int memory[MAX_SIZE + 1] = {0}, ones[MAX_SIZE], sent[MAX_SIZE], received[MAX_SIZE];
    memory[1] = rank + 1;
    for (int peer = 0; peer < size; peer++) {
        ones[peer] = sent[peer] = 1;
        received[peer] = peer + (peer > 0);
    }
    MPI_Alltoallv(memory, ones, sent, MPI_INT, memory, ones, received, MPI_INT, WORLD);
    for (int peer = 0; peer < size; peer++)
        CHECK(memory[received[peer]] == peer + 1);
}

/* Nor does it for rank 0, whose datatype has no bytes. */
static void check_sending_an_empty_type(void) {
    int memory[MAX_SIZE] = {0}, zeros[MAX_SIZE] = {0};
    int ones[MAX_SIZE], received[MAX_SIZE], places[MAX_SIZE];
    for (int peer = 0; peer < size; peer++) {
        ones[peer] = 1;
        received[peer] = peer > 0;
        places[peer] = peer - 1;
    }
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Alltoallv(rank == 0 ? memory : &rank, ones, zeros, rank == 0 ? empty : MPI_INT, memory,
                  received, places, MPI_INT, WORLD);
    MPI_Type_free(&empty);
    for (int peer = 1; peer < size; peer++)
        CHECK(memory[peer - 1] == peer);
}

static void check_absolute_addresses(void) {
    double value = rank + 0.5;
    MPI_Aint address;
    MPI_Datatype located;
    MPI_Get_address(&value, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_DOUBLE, &located);
    MPI_Type_commit(&located);
    MPI_Bcast(MPI_BOTTOM, 1, located, size - 1, WORLD);
    MPI_Type_free(&located);
    CHECK(value == size - 0.5);
}

static void check_barriers(void) {
    MPI_Request request;
    CHECK(MPI_Barrier(WORLD) == MPI_SUCCESS);
    INIT(Barrier)(WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Request_free(&request);
    MPI_Ibarrier(WORLD, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

void check_movements(void) {
    static const int sizes[] = {0, 3, 5003};
    for (enum movement movement = 0; movement < MOVEMENTS; movement++)
        for (int i = 0; i < 4 * (int)ARRAY_LEN(sizes); i++)
            compare(&(struct trial){movement, sizes[i / 4], i & 1, i & 2, i % size}, i / 4);
    note("special cases");
    if (is_bold) {
        check_sending_from_the_output();
        check_interleaved_blocks();
        check_sending_an_empty_type();
    }
    check_absolute_addresses();
    check_barriers();
}

/* Past 2 GiB in one block, which the last rank must unpack. */
void check_huge(void) {
    enum { ROW = 1 << 20, ROWS = 2049 };
    int stride = ROW + (rank == size - 1);
    MPI_Datatype tight, spaced;
    MPI_Type_contiguous(ROW, MPI_BYTE, &tight);
    MPI_Type_create_resized(tight, 0, stride, &spaced);
    MPI_Type_commit(&tight);
    MPI_Type_commit(&spaced);
    struct memory memory = memory_create(ORDINARY, (size_t)ROWS * stride);
    char *bytes = memory.for_host;
    for (size_t row = 0; row < ROWS; row++)
        memset(bytes + row * stride, rank == 0 ? (int)row : -1, stride);
    MPI_Bcast(bytes, ROWS, stride == ROW ? tight : spaced, 0, WORLD);
    for (size_t row = 0; row < ROWS; row++)
        CHECK(bytes[row * stride] == (char)row && bytes[row * stride + ROW - 1] == (char)row);
    memory_destroy(memory);
    MPI_Type_free(&spaced);
    MPI_Type_free(&tight);
}
