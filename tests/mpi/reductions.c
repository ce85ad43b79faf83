/* Every reducing collective against MPI's own, with a predefined operation and with a user's that
 * does not commute. */
#include "tests/mpi/checker.h"

#include <string.h>

enum reduction {
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    REDUCTIONS
};

/* An operand of the user's is `maps` functions x -> ax + b. Each is two ints, `gap` ints apart. */
static const struct operand {
    int maps; /* 0 for the sum of an int. */
    int gap;
    int count;
} operands[] = {
    {0, 0, 0},    {0, 0, 1}, {0, 0, 9001}, {1, 0, 0},
    {1, 0, 2503}, {1, 1, 1}, {1, 1, 1009}, {9000, 0, 1},
};

static struct trial {
    enum reduction reduction;
    struct operand operand;
    bool in_place;
    MPI_Datatype type; /* As the program made it. */
} trial;

static int ints_in_operand(void) {
    return trial.operand.maps ? trial.operand.maps * (2 + trial.operand.gap) : 1;
}

/* Of the input, and again of the output. */
static size_t buffer_ints(void) {
    return 2 * (size_t)trial.operand.count * ints_in_operand() * size + 1;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI dictates the signature.
static void compose(void *left, void *right, count_type *count, MPI_Datatype *type) {
    CHECK(*type == trial.type);
    int b = 1 + trial.operand.gap;
    const unsigned *first = left;
    unsigned *second = right;
    for (int i = 0; i < *count * trial.operand.maps; i++, first += b + 1, second += b + 1) {
        second[b] += second[0] * first[b];
        second[0] *= first[0];
    }
}

static void create_operation(MPI_Datatype *type, MPI_Op *op) {
    *type = MPI_UNSIGNED;
    *op = MPI_SUM;
    if (trial.operand.maps == 0)
        return;
    if (trial.operand.gap > 0)
        MPI_Type_vector(2, 1, 1 + trial.operand.gap, MPI_UNSIGNED, type);
    else
        MPI_Type_contiguous(2 * trial.operand.maps, MPI_UNSIGNED, type);
    MPI_Type_commit(type);
    SIZED(MPI_Op_create)(compose, false, op);
    trial.type = *type;
}

static void destroy_operation(MPI_Datatype *type, MPI_Op *op) {
    if (*op == MPI_SUM)
        return;
    MPI_Type_free(type);
    MPI_Op_free(op);
}

static void fill(const void *context) {
    const struct memory *memory = context;
    for (size_t i = 0; i < memory->bytes / sizeof(int); i++)
        ((unsigned *)memory->for_host)[i] = (unsigned)i * 2 * MAX_SIZE + 2 * rank + 1;
    memory_send_to_mpi(memory);
}

/* Returns how many operands of the output are defined. */
static int start(enum mode mode, const int *in, int *out, MPI_Datatype type, MPI_Op op,
                 MPI_Request *request) {
    static count_type counts[MAX_SIZE];
    int count = trial.operand.count, root = trial.in_place ? 0 : size - 1; /* Or MPICH crashes. */
    for (int peer = 0; peer < size; peer++)
        counts[peer] = (peer + 1) % 3 * count;
    const void *from = trial.in_place ? MPI_IN_PLACE : in;
    switch (trial.reduction) {
    case REDUCE:
        CALL(mode, request, Reduce, reduce, rank == root ? from : in, rank == root ? out : NULL,
             count, type, op, root);
        return count;
    case ALLREDUCE:
        CALL(mode, request, Allreduce, allreduce, from, out, count, type, op);
        return count;
    case REDUCE_SCATTER:
        CALL(mode, request, Reduce_scatter, reduce_scatter, from, out, counts, type, op);
        return (int)counts[rank];
    case REDUCE_SCATTER_BLOCK:
        CALL(mode, request, Reduce_scatter_block, reduce_scatter_block, from, out, count, type, op);
        return count;
    case SCAN:
        CALL(mode, request, Scan, scan, from, out, count, type, op);
        return count;
    default:
        CALL(mode, request, Exscan, exscan, from,
             rank > 0 || trial.in_place || !is_bold || mode == REFERENCE ? out : NULL, count, type,
             op);
        return rank > 0 ? count : 0;
    }
}

/* The result holds the input and then the output. `defined` is set to how many bytes are. */
static struct memory run(enum mode mode, enum memory_kind kind, size_t *defined) {
    struct memory memory = memory_create(kind, 2 * buffer_ints() * sizeof(int));
    if (mode != PERSISTENT || !is_bold)
        fill(&memory);
    MPI_Datatype type;
    MPI_Op op;
    create_operation(&type, &op);
    MPI_Request request = MPI_REQUEST_NULL;
    int *in = memory.for_mpi;
    int count = start(mode, in, in + buffer_ints(), type, op, &request);
    *defined = (buffer_ints() + (size_t)count * ints_in_operand()) * sizeof(int);
    if (is_bold)
        destroy_operation(&type, &op);
    finish_call(mode, &request, fill, &memory);
    memory_fetch_for_host(&memory);
    if (!is_bold)
        destroy_operation(&type, &op);
    return memory;
}

static void compare(int turn) {
    size_t defined;
    struct memory expected = run(REFERENCE, ORDINARY, &defined);
    for (enum mode mode = BLOCKING; mode < MODES; mode++) {
        enum memory_kind kind = choose_memory(turn + mode);
        note("reduction %d, %d operands of %d maps, gap %d, in place %d, mode %d, memory %d",
             trial.reduction, trial.operand.count, trial.operand.maps, trial.operand.gap,
             trial.in_place, mode, kind);
        struct memory got = run(mode, kind, &defined);
        CHECK_BYTES(got.for_host, expected.for_host, defined);
        memory_destroy(got);
    }
    memory_destroy(expected);
}

void check_reductions(void) {
    for (enum reduction reduction = 0; reduction < REDUCTIONS; reduction++) {
        for (int i = 0; i < 2 * (int)ARRAY_LEN(operands); i++) {
            trial = (struct trial){reduction, operands[i / 2], .in_place = i % 2};
            compare(i);
        }
    }
}

void check_large_operands(void) {
    trial = (struct trial){ALLREDUCE, {.maps = 1, .count = 20011}, .in_place = true};
    compare(0);
    /* colld takes an operand of this size, but not one for each of nine ranks. */
    trial = (struct trial){REDUCE_SCATTER_BLOCK, {.maps = 8000, .count = 1}, .in_place = false};
    compare(0);
}
