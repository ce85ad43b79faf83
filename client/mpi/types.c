#include "client/mpi/types.h"

#include "client/mpi/self.h"

#include <pthread.h>
#include <string.h>

struct handle_map datatypes, predefined_ops;

/* Where MPI has large counts, only these two can describe a type that was made with one. */
static int (*large_envelope)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *,
                             int *);
static int (*large_contents)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *,
                             MPI_Aint *, MPI_Count *, MPI_Datatype *);

static const struct {
    colld_type type;
    unsigned kinds;
    size_t bytes; /* Without padding, as MPI counts. */
} kernels[] = {
    {COLLD_INT8, SIGNED, 1},
    {COLLD_INT16, SIGNED, 2},
    {COLLD_INT32, SIGNED, 4},
    {COLLD_INT64, SIGNED, 8},
    {COLLD_UINT8, UNSIGNED | FORTRAN_LOGICAL | BYTE, 1},
    {COLLD_UINT16, UNSIGNED | FORTRAN_LOGICAL, 2},
    {COLLD_UINT32, UNSIGNED | FORTRAN_LOGICAL, 4},
    {COLLD_UINT64, UNSIGNED | FORTRAN_LOGICAL, 8},
    {COLLD_FLOAT16, FLOATING, 2},
    {COLLD_FLOAT32, FLOATING | FORTRAN_REAL, 4},
    {COLLD_FLOAT64, FLOATING | FORTRAN_REAL, 8},
    {COLLD_LONG_DOUBLE, FLOATING, sizeof(long double)},
    {COLLD_COMPLEX64, COMPLEX | FORTRAN_COMPLEX, 8},
    {COLLD_COMPLEX128, COMPLEX | FORTRAN_COMPLEX, 16},
    {COLLD_LONG_DOUBLE_COMPLEX, COMPLEX, 2 * sizeof(long double)},
    {COLLD_BOOL, C_LOGICAL, 1},
    {COLLD_INT16_INDEX, INTEGER_PAIR, 2 + 4},
    {COLLD_INT32_INDEX, INTEGER_PAIR, 4 + 4},
    {COLLD_INT64_INDEX, INTEGER_PAIR, 8 + 4},
    {COLLD_FLOAT32_INDEX, FLOATING_PAIR, 4 + 4},
    {COLLD_FLOAT64_INDEX, FLOATING_PAIR, 8 + 4},
    {COLLD_LONG_DOUBLE_INDEX, FLOATING_PAIR, sizeof(long double) + 4},
};

/* Records stay for ever, so that readers need no lock. */
static struct datatype *add_type(MPI_Datatype handle) {
    struct datatype *type = record_create(sizeof *type);
    handle_map_put(&datatypes, (uintptr_t)handle, type);
    return type;
}

/* They are measured at first use: this MPI may refuse one that its ABI has. */
static void add_types(enum kind kind, const MPI_Datatype *handles, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (handles[i] && handles[i] != MPI_DATATYPE_NULL)
            add_type(handles[i])->kind = kind;
}

#define ADD_TYPES(kind, ...)                          \
    do {                                              \
        const MPI_Datatype handles[] = {__VA_ARGS__}; \
        add_types(kind, handles, ARRAY_LEN(handles)); \
    } while (0)

static void add_c_types(void) {
    ADD_TYPES(SIGNED, MPI_CHAR, MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG,
              MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT);
    ADD_TYPES(UNSIGNED, MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
              MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T);
    ADD_TYPES(FLOATING, MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE);
    ADD_TYPES(COMPLEX, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX,
              MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX);
    ADD_TYPES(C_LOGICAL, MPI_C_BOOL, MPI_CXX_BOOL);
    ADD_TYPES(BYTE, MPI_BYTE);
    ADD_TYPES(INTEGER_PAIR, MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT);
    ADD_TYPES(FLOATING_PAIR, MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT);
#ifdef MPIX_C_FLOAT16
    ADD_TYPES(FLOATING, MPIX_C_FLOAT16);
#endif
}

#ifdef OPEN_MPI /* Its header leaves out the types that its own Fortran compiler lacked. */
#define OPTIONAL(NAME, name) OMPI_PREDEFINED_GLOBAL(MPI_Datatype, ompi_mpi_##name)
#else
#define OPTIONAL(NAME, name) MPI_##NAME
#endif

static void add_fortran_types(void) {
    ADD_TYPES(SIGNED, MPI_INTEGER, OPTIONAL(INTEGER1, integer1), OPTIONAL(INTEGER2, integer2),
              OPTIONAL(INTEGER4, integer4), OPTIONAL(INTEGER8, integer8),
              OPTIONAL(INTEGER16, integer16));
    ADD_TYPES(FORTRAN_REAL, MPI_REAL, MPI_DOUBLE_PRECISION, OPTIONAL(REAL4, real4),
              OPTIONAL(REAL8, real8), OPTIONAL(REAL16, real16));
    ADD_TYPES(FORTRAN_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX, OPTIONAL(COMPLEX8, complex8),
              OPTIONAL(COMPLEX16, complex16), OPTIONAL(COMPLEX32, complex32));
    ADD_TYPES(FORTRAN_LOGICAL, MPI_LOGICAL);
    ADD_TYPES(INTEGER_PAIR, MPI_2INTEGER);
    ADD_TYPES(FORTRAN_PAIR, MPI_2REAL, MPI_2DOUBLE_PRECISION);
#ifdef OPEN_MPI
    ADD_TYPES(FORTRAN_LOGICAL, OPTIONAL(, logical1), OPTIONAL(, logical2), OPTIONAL(, logical4),
              OPTIONAL(, logical8));
#endif
}

/* Each Fortran compiler has its own true, which the bitwise operations keep. */
static void add_ops(void) {
    enum {
        INTEGERS = SIGNED | UNSIGNED,
        REALS = INTEGERS | FLOATING | FORTRAN_REAL,
        NUMBERS = REALS | COMPLEX | FORTRAN_COMPLEX,
        TRUTHS = INTEGERS | C_LOGICAL | FORTRAN_LOGICAL,
        PAIRS = INTEGER_PAIR | FLOATING_PAIR | FORTRAN_PAIR,
    };
    const struct {
        MPI_Op handle;
        struct predefined_op op;
    } ops[] = {
        {MPI_SUM, {COLLD_SUM, 0, NUMBERS}},
        {MPI_PROD, {COLLD_PRODUCT, 0, NUMBERS}},
        {MPI_MIN, {COLLD_MIN, 0, REALS}},
        {MPI_MAX, {COLLD_MAX, 0, REALS}},
        {MPI_LAND, {COLLD_LOGICAL_AND, COLLD_BITWISE_AND, TRUTHS}},
        {MPI_LOR, {COLLD_LOGICAL_OR, COLLD_BITWISE_OR, TRUTHS}},
        {MPI_LXOR, {COLLD_LOGICAL_XOR, COLLD_BITWISE_XOR, TRUTHS}},
        {MPI_BAND, {COLLD_BITWISE_AND, 0, INTEGERS | BYTE}},
        {MPI_BOR, {COLLD_BITWISE_OR, 0, INTEGERS | BYTE}},
        {MPI_BXOR, {COLLD_BITWISE_XOR, 0, INTEGERS | BYTE}},
        {MPI_MINLOC, {COLLD_MINLOC, 0, PAIRS}},
        {MPI_MAXLOC, {COLLD_MAXLOC, 0, PAIRS}},
        {MPI_REPLACE, {0}},
        {MPI_NO_OP, {0}},
        {MPI_OP_NULL, {0}},
    };
    for (size_t i = 0; i < ARRAY_LEN(ops); i++) {
        struct predefined_op *op = record_create(sizeof *op);
        *op = ops[i].op;
        handle_map_put(&predefined_ops, (uintptr_t)ops[i].handle, op);
    }
}

void types_init(void) {
    large_envelope = library_find_function("Type_get_envelope_c");
    large_contents = library_find_function("Type_get_contents_c");
    add_c_types();
    add_fortran_types();
    add_ops();
}

static int combiner_of(MPI_Datatype handle) {
    MPI_Count large_counts[4];
    int counts[3], combiner = MPI_UNDEFINED;
    if (large_envelope)
        large_envelope(handle, large_counts, large_counts + 1, large_counts + 2, large_counts + 3,
                       &combiner);
    else
        REAL(Type_get_envelope)(handle, counts, counts + 1, counts + 2, &combiner);
    return combiner;
}

/* Of a contiguous or duplicated type. */
static MPI_Datatype element_of(MPI_Datatype handle) {
    MPI_Datatype element = MPI_DATATYPE_NULL;
    if (large_contents)
        large_contents(handle, 1, 0, 1, 1, &(int){0}, &(MPI_Aint){0}, &(MPI_Count){0}, &element);
    else
        REAL(Type_get_contents)(handle, 1, 0, 1, &(int){0}, &(MPI_Aint){0}, &element);
    return element;
}

static enum kind kind_of(int combiner) {
    switch (combiner) {
    case MPI_COMBINER_F90_INTEGER:
        return SIGNED;
    case MPI_COMBINER_F90_REAL:
        return FORTRAN_REAL;
    case MPI_COMBINER_F90_COMPLEX:
        return FORTRAN_COMPLEX;
    default:
        return 0;
    }
}

static bool is_predefined(int combiner) {
    return combiner == MPI_COMBINER_NAMED || kind_of(combiner) != 0;
}

static bool is_array_of_predefined(MPI_Datatype handle, int combiner) {
    if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP)
        return is_predefined(combiner);
    MPI_Datatype element = element_of(handle);
    combiner = combiner_of(element);
    bool is_array = is_array_of_predefined(element, combiner);
    if (!is_predefined(combiner))
        REAL(Type_free)(&element);
    return is_array;
}

/* Settles the matter for the usual structure, whose bytes can each hold their own place. */
static bool packs_in_order(MPI_Datatype handle, size_t bytes) {
    unsigned char places[UINT8_MAX + 1], packed[sizeof places];
    if (bytes > sizeof places)
        return false;
    for (size_t i = 0; i < sizeof places; i++)
        places[i] = (unsigned char)i;
    return REAL(Pack)(places, 1, handle, packed, (int)bytes, &(int){0}, self_handle) ==
               MPI_SUCCESS &&
           memcmp(places, packed, bytes) == 0;
}

/* A type without gaps may still list its bytes out of order. One without bytes is not dense, so
 * that colld gets no address for it, which it might take for a call in place. */
static struct layout layout_of(MPI_Datatype handle, int combiner) {
    MPI_Count bytes = 0;
    MPI_Aint lower_bound = 0, extent = 0, first = 0, span = 0;
    REAL(Type_size_x)(handle, &bytes);
    REAL(Type_get_extent)(handle, &lower_bound, &extent);
    REAL(Type_get_true_extent)(handle, &first, &span);
    bool dense =
        bytes > 0 && bytes == extent && bytes == span && first == 0 &&
        (is_array_of_predefined(handle, combiner) || packs_in_order(handle, (size_t)bytes));
    return (struct layout){(size_t)bytes, lower_bound, extent, first, (size_t)span, dense};
}

static colld_type kernel_for(enum kind kind, size_t bytes) {
    for (size_t i = 0; i < ARRAY_LEN(kernels); i++)
        if ((kernels[i].kinds & kind) && kernels[i].bytes == bytes)
            return kernels[i].type;
    return 0;
}

const struct datatype *types_measure(MPI_Datatype handle) {
    if (!handle || handle == MPI_DATATYPE_NULL)
        return NULL;
    int combiner = combiner_of(handle);
    struct layout layout = layout_of(handle, combiner);

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct datatype *type = handle_map_get(&datatypes, (uintptr_t)handle);
    type = type ? type : add_type(handle);
    if (!type->is_measured) {
        type->kind = combiner == MPI_COMBINER_NAMED ? type->kind : kind_of(combiner);
        type->kernel = kernel_for(type->kind, layout.bytes);
        type->layout = layout;
        type->is_measured = true;
    }
    pthread_mutex_unlock(&lock);
    return type;
}

void types_forget(MPI_Datatype handle) {
    struct datatype *type = handle_map_get(&datatypes, (uintptr_t)handle);
    if (type)
        type->is_measured = false;
}
