/* Every predefined type and operation, against MPI's own. */
#include "tests/mpi/checker.h"

#include <complex.h>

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

/* The digest gets neither padding nor the sign of a zero. */
static bool are_equal(long double complex got, long double complex expected) {
    digest((double[]){(double)creall(got) + 0.0, (double)cimagl(got) + 0.0}, 2 * sizeof(double));
    return got == expected;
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

#define CHECK_NUMBER(Type, datatype, ops, factor)                      \
    CHECK_TYPE(Type, datatype, ops, (Type)(small_value(i) * (factor)), \
               are_equal(got[i], expected[i]))

/* The largest of -1 and 1 shows whether the type is taken as signed. Debian's MPIs get it wrong. */
#define CHECK_INTEGER(Type, datatype)                                       \
    {                                                                       \
        CHECK_NUMBER(Type, datatype, integer_ops, 1)                        \
        Type minus_one = (Type)-1, largest = rank == 0 ? minus_one : 1;     \
        MPI_Allreduce(MPI_IN_PLACE, &largest, 1, datatype, MPI_MAX, WORLD); \
        CHECK(!is_bold || largest == (minus_one > 1 ? minus_one : 1));      \
    }

#define CHECK_PAIR(Value, Index, datatype)                                                       \
    {                                                                                            \
        typedef struct {                                                                         \
            Value value;                                                                         \
            Index index;                                                                         \
        } pair;                                                                                  \
        CHECK_TYPE(pair, datatype, pair_ops, ((pair){(Value)(small_value(i) - 2), size - rank}), \
                   are_equal(got[i].value, expected[i].value) &&                                 \
                       are_equal(got[i].index, expected[i].index))                               \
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
    CHECK_NUMBER(float complex, MPI_C_FLOAT_COMPLEX, complex_ops, 1 + I)
    CHECK_NUMBER(double complex, MPI_C_DOUBLE_COMPLEX, complex_ops, 1 + I)
    CHECK_NUMBER(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, complex_ops, 1 + I)
    CHECK_TYPE(bool, MPI_C_BOOL, bool_ops, small_value(i) > 0, are_equal(got[i], expected[i]))
    CHECK_NUMBER(uint8_t, MPI_BYTE, byte_ops, 0x41)
    CHECK_PAIR(short, int, MPI_SHORT_INT)
    CHECK_PAIR(int, int, MPI_2INT)
    CHECK_PAIR(long, int, MPI_LONG_INT)
    CHECK_PAIR(float, int, MPI_FLOAT_INT)
    CHECK_PAIR(double, int, MPI_DOUBLE_INT)
    CHECK_PAIR(long double, int, MPI_LONG_DOUBLE_INT)
}

static void check_fortran_types(void) {
    CHECK_NUMBER(int, MPI_INTEGER, real_ops, -1)
    CHECK_NUMBER(int64_t, MPI_INTEGER8, byte_ops, 1)
    CHECK_NUMBER(float, MPI_REAL, real_ops, -0.5)
    CHECK_NUMBER(double, MPI_DOUBLE_PRECISION, real_ops, -0.5)
    CHECK_NUMBER(double complex, MPI_DOUBLE_COMPLEX, complex_ops, 1 + I)
    CHECK_TYPE(int, MPI_LOGICAL, bool_ops, small_value(i) > 0, are_equal(got[i], expected[i]))
    CHECK_PAIR(int, int, MPI_2INTEGER)
    CHECK_PAIR(float, float, MPI_2REAL)
    CHECK_PAIR(double, double, MPI_2DOUBLE_PRECISION)
    MPI_Datatype fifteen_digits;
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &fifteen_digits);
    CHECK_NUMBER(double, fifteen_digits, real_ops, -0.5)
}

void check_types(void) {
    check_integers();
    check_other_types();
    check_fortran_types();
}
