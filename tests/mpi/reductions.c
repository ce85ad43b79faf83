/* Every reducing collective, and every predefined type and operation, against MPI's own. */
#include "tests/mpi/checker.h"

#include <complex.h>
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

enum { LARGE_COUNT = 20011, CAPACITY = 2 * LARGE_COUNT * MAX_SIZE };

/* Returns how much of the output is defined. */
static int run(enum reduction reduction, enum mode mode, int count, bool in_place, long *out) {
    static long in[CAPACITY];
    for (int i = 0; i < 2 * count * size; i++) {
        in[i] = (long)i << rank;
        out[i] = in_place ? in[i] : -1;
    }
    int counts[MAX_SIZE], root = size - 1;
    for (int peer = 0; peer < size; peer++)
        counts[peer] = (peer + 1) % 3 * count;
    const void *from = in_place ? MPI_IN_PLACE : in;
    MPI_Request request = MPI_REQUEST_NULL;
    switch (reduction) {
    case REDUCE:
        CALL(mode, &request, Reduce, Ireduce, rank == root ? from : in, rank == root ? out : NULL,
             count, MPI_LONG, MPI_SUM, root);
        break;
    case ALLREDUCE:
        CALL(mode, &request, Allreduce, Iallreduce, from, out, count, MPI_LONG, MPI_SUM);
        break;
    case REDUCE_SCATTER:
        CALL(mode, &request, Reduce_scatter, Ireduce_scatter, from, out, counts, MPI_LONG, MPI_SUM);
        count = counts[rank];
        break;
    case REDUCE_SCATTER_BLOCK:
        CALL(mode, &request, Reduce_scatter_block, Ireduce_scatter_block, from, out, count,
             MPI_LONG, MPI_SUM);
        break;
    case SCAN:
        CALL(mode, &request, Scan, Iscan, from, out, count, MPI_LONG, MPI_SUM);
        break;
    default:
        CALL(mode, &request, Exscan, Iexscan, from, rank > 0 || in_place ? out : NULL, count,
             MPI_LONG, MPI_SUM);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return count;
}

static void compare(enum reduction reduction, int count, bool in_place) {
    static long expected[CAPACITY], got[CAPACITY];
    int defined = run(reduction, REFERENCE, count, in_place, expected);
    for (enum mode mode = BLOCKING; mode <= NONBLOCKING; mode++) {
        note("reduction %d, count %d, in place %d, mode %d", reduction, count, in_place, mode);
        run(reduction, mode, count, in_place, got);
        CHECK(memcmp(got, expected, (size_t)defined * sizeof(long)) == 0);
    }
}

static const MPI_Op integer_ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                                     MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
static const MPI_Op real_ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
static const MPI_Op complex_ops[] = {MPI_SUM, MPI_PROD};
static const MPI_Op bool_ops[] = {MPI_LAND, MPI_LOR, MPI_LXOR};
static const MPI_Op byte_ops[] = {MPI_BAND, MPI_BOR, MPI_BXOR};
static const MPI_Op pair_ops[] = {MPI_MINLOC, MPI_MAXLOC};

enum { ELEMENTS = 7 };

/* From 0 to 3, so that results are exact in every type and ties are common. */
static int small_value(int i) {
    return (rank * i + i / 2) % 4;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type.
#define CHECK_TYPE(Type, datatype, ops, value, same)                      \
    for (size_t op = 0; op < ARRAY_LEN(ops); op++) {                      \
        Type in[ELEMENTS], got[ELEMENTS], expected[ELEMENTS];             \
        for (int i = 0; i < ELEMENTS; i++)                                \
            in[i] = value;                                                \
        note(#datatype ", operation %zu of " #ops, op);                   \
        MPI_Allreduce(in, got, ELEMENTS, datatype, ops[op], WORLD);       \
        PMPI_Allreduce(in, expected, ELEMENTS, datatype, ops[op], WORLD); \
        for (int i = 0; i < ELEMENTS; i++)                                \
            CHECK(same);                                                  \
    }

#define CHECK_NUMBER(Type, datatype, ops, factor) \
    CHECK_TYPE(Type, datatype, ops, (Type)(small_value(i) * (factor)), got[i] == expected[i])

/* The largest of -1 and 1 shows whether the type is taken as signed. */
#define CHECK_INTEGER(Type, datatype)                                       \
    {                                                                       \
        CHECK_NUMBER(Type, datatype, integer_ops, 1)                        \
        Type minus_one = (Type)-1, largest = rank == 0 ? minus_one : 1;     \
        MPI_Allreduce(MPI_IN_PLACE, &largest, 1, datatype, MPI_MAX, WORLD); \
        CHECK(largest == (minus_one > 1 ? minus_one : 1));                  \
    }

#define CHECK_PAIR(Value, datatype)                                                              \
    {                                                                                            \
        typedef struct {                                                                         \
            Value value;                                                                         \
            int index;                                                                           \
        } pair;                                                                                  \
        CHECK_TYPE(pair, datatype, pair_ops, ((pair){(Value)(small_value(i) - 2), size - rank}), \
                   got[i].value == expected[i].value && got[i].index == expected[i].index)       \
    }
// NOLINTEND(bugprone-macro-parentheses)

static void check_integers(void) {
    CHECK_INTEGER(signed char, MPI_SIGNED_CHAR)
    CHECK_INTEGER(unsigned char, MPI_UNSIGNED_CHAR)
    CHECK_INTEGER(short, MPI_SHORT)
    CHECK_INTEGER(unsigned short, MPI_UNSIGNED_SHORT)
    CHECK_INTEGER(int, MPI_INT)
    CHECK_INTEGER(unsigned, MPI_UNSIGNED)
    CHECK_INTEGER(long, MPI_LONG)
    CHECK_INTEGER(unsigned long, MPI_UNSIGNED_LONG)
    CHECK_INTEGER(long long, MPI_LONG_LONG)
    CHECK_INTEGER(unsigned long long, MPI_UNSIGNED_LONG_LONG)
    CHECK_INTEGER(int8_t, MPI_INT8_T)
    CHECK_INTEGER(uint8_t, MPI_UINT8_T)
    CHECK_INTEGER(int16_t, MPI_INT16_T)
    CHECK_INTEGER(uint16_t, MPI_UINT16_T)
    CHECK_INTEGER(int32_t, MPI_INT32_T)
    CHECK_INTEGER(uint32_t, MPI_UINT32_T)
    CHECK_INTEGER(int64_t, MPI_INT64_T)
    CHECK_INTEGER(uint64_t, MPI_UINT64_T)
}

static void check_other_types(void) {
    CHECK_NUMBER(float, MPI_FLOAT, real_ops, -0.5)
    CHECK_NUMBER(double, MPI_DOUBLE, real_ops, -0.5)
    CHECK_NUMBER(long double, MPI_LONG_DOUBLE, real_ops, -0.5)
    CHECK_NUMBER(double, MPI_DOUBLE_PRECISION, real_ops, -0.5)
    CHECK_NUMBER(float complex, MPI_C_FLOAT_COMPLEX, complex_ops, 1 + I)
    CHECK_NUMBER(double complex, MPI_C_DOUBLE_COMPLEX, complex_ops, 1 + I)
    CHECK_NUMBER(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, complex_ops, 1 + I)
    CHECK_TYPE(bool, MPI_C_BOOL, bool_ops, small_value(i) > 0, got[i] == expected[i])
    CHECK_NUMBER(uint8_t, MPI_BYTE, byte_ops, 0x41)
    CHECK_PAIR(short, MPI_SHORT_INT)
    CHECK_PAIR(int, MPI_2INT)
    CHECK_PAIR(long, MPI_LONG_INT)
    CHECK_PAIR(float, MPI_FLOAT_INT)
    CHECK_PAIR(double, MPI_DOUBLE_INT)
    CHECK_PAIR(long double, MPI_LONG_DOUBLE_INT)
}

void check_reductions(void) {
    static const int counts[] = {0, 1, LARGE_COUNT};
    for (enum reduction reduction = 0; reduction < REDUCTIONS; reduction++)
        for (size_t i = 0; i < 2 * ARRAY_LEN(counts); i++)
            compare(reduction, counts[i / 2], i % 2);
    check_integers();
    check_other_types();
}
