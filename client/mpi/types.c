#include "client/mpi/types.h"

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* The rest of each entry depends on the platform, so types_init fills it in. */
static struct predefined_type predefined_types[] = {
#define TYPE(name, group) \
    { .handle = (name), .kind = (group) }
    TYPE(MPI_CHAR, SIGNED),
    TYPE(MPI_SIGNED_CHAR, SIGNED),
    TYPE(MPI_SHORT, SIGNED),
    TYPE(MPI_INT, SIGNED),
    TYPE(MPI_LONG, SIGNED),
    TYPE(MPI_LONG_LONG, SIGNED),
    TYPE(MPI_INT8_T, SIGNED),
    TYPE(MPI_INT16_T, SIGNED),
    TYPE(MPI_INT32_T, SIGNED),
    TYPE(MPI_INT64_T, SIGNED),
    TYPE(MPI_AINT, SIGNED),
    TYPE(MPI_OFFSET, SIGNED),
    TYPE(MPI_COUNT, SIGNED),
    TYPE(MPI_UNSIGNED_CHAR, UNSIGNED),
    TYPE(MPI_UNSIGNED_SHORT, UNSIGNED),
    TYPE(MPI_UNSIGNED, UNSIGNED),
    TYPE(MPI_UNSIGNED_LONG, UNSIGNED),
    TYPE(MPI_UNSIGNED_LONG_LONG, UNSIGNED),
    TYPE(MPI_UINT8_T, UNSIGNED),
    TYPE(MPI_UINT16_T, UNSIGNED),
    TYPE(MPI_UINT32_T, UNSIGNED),
    TYPE(MPI_UINT64_T, UNSIGNED),
    TYPE(MPI_FLOAT, FLOATING),
    TYPE(MPI_DOUBLE, FLOATING),
    TYPE(MPI_LONG_DOUBLE, FLOATING),
    TYPE(MPI_C_FLOAT_COMPLEX, COMPLEX),
    TYPE(MPI_C_DOUBLE_COMPLEX, COMPLEX),
    TYPE(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX),
    TYPE(MPI_CXX_FLOAT_COMPLEX, COMPLEX),
    TYPE(MPI_CXX_DOUBLE_COMPLEX, COMPLEX),
    TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX),
    TYPE(MPI_C_BOOL, LOGICAL),
    TYPE(MPI_CXX_BOOL, LOGICAL),
    TYPE(MPI_BYTE, BYTE),
    TYPE(MPI_SHORT_INT, INTEGER_PAIR),
    TYPE(MPI_2INT, INTEGER_PAIR),
    TYPE(MPI_LONG_INT, INTEGER_PAIR),
    TYPE(MPI_FLOAT_INT, FLOATING_PAIR),
    TYPE(MPI_DOUBLE_INT, FLOATING_PAIR),
    TYPE(MPI_LONG_DOUBLE_INT, FLOATING_PAIR),
    /* Fortran's. Its logicals are left out, because each compiler has its own true. */
    TYPE(MPI_INTEGER, SIGNED),
    TYPE(MPI_REAL, FLOATING),
    TYPE(MPI_DOUBLE_PRECISION, FLOATING),
    TYPE(MPI_COMPLEX, COMPLEX),
    TYPE(MPI_DOUBLE_COMPLEX, COMPLEX),
#ifdef MPI_INTEGER8 /* Absent from an MPI that was built without Fortran. */
    TYPE(MPI_INTEGER1, SIGNED),
    TYPE(MPI_INTEGER2, SIGNED),
    TYPE(MPI_INTEGER4, SIGNED),
    TYPE(MPI_INTEGER8, SIGNED),
    TYPE(MPI_REAL4, FLOATING),
    TYPE(MPI_REAL8, FLOATING),
    TYPE(MPI_COMPLEX8, COMPLEX),
    TYPE(MPI_COMPLEX16, COMPLEX),
#endif
};

static const struct {
    colld_type type;
    enum kind kind;
    size_t bytes; /* Without padding, as MPI counts. */
} colld_types[] = {
    {COLLD_INT8, SIGNED, 1},
    {COLLD_INT16, SIGNED, 2},
    {COLLD_INT32, SIGNED, 4},
    {COLLD_INT64, SIGNED, 8},
    {COLLD_UINT8, UNSIGNED, 1},
    {COLLD_UINT16, UNSIGNED, 2},
    {COLLD_UINT32, UNSIGNED, 4},
    {COLLD_UINT64, UNSIGNED, 8},
    {COLLD_FLOAT32, FLOATING, 4},
    {COLLD_FLOAT64, FLOATING, 8},
    {COLLD_LONG_DOUBLE, FLOATING, sizeof(long double)},
    {COLLD_COMPLEX64, COMPLEX, 8},
    {COLLD_COMPLEX128, COMPLEX, 16},
    {COLLD_LONG_DOUBLE_COMPLEX, COMPLEX, 2 * sizeof(long double)},
    {COLLD_BOOL, LOGICAL, 1},
    {COLLD_UINT8, BYTE, 1},
    {COLLD_INT16_INDEX, INTEGER_PAIR, 2 + 4},
    {COLLD_INT32_INDEX, INTEGER_PAIR, 4 + 4},
    {COLLD_INT64_INDEX, INTEGER_PAIR, 8 + 4},
    {COLLD_FLOAT32_INDEX, FLOATING_PAIR, 4 + 4},
    {COLLD_FLOAT64_INDEX, FLOATING_PAIR, 8 + 4},
    {COLLD_LONG_DOUBLE_INDEX, FLOATING_PAIR, sizeof(long double) + 4},
};

static const struct predefined_op predefined_ops[] = {
    {MPI_SUM, COLLD_SUM, INTEGER | FLOATING | COMPLEX},
    {MPI_PROD, COLLD_PRODUCT, INTEGER | FLOATING | COMPLEX},
    {MPI_MIN, COLLD_MIN, INTEGER | FLOATING},
    {MPI_MAX, COLLD_MAX, INTEGER | FLOATING},
    {MPI_LAND, COLLD_LOGICAL_AND, INTEGER | LOGICAL},
    {MPI_LOR, COLLD_LOGICAL_OR, INTEGER | LOGICAL},
    {MPI_LXOR, COLLD_LOGICAL_XOR, INTEGER | LOGICAL},
    {MPI_BAND, COLLD_BITWISE_AND, INTEGER | BYTE},
    {MPI_BOR, COLLD_BITWISE_OR, INTEGER | BYTE},
    {MPI_BXOR, COLLD_BITWISE_XOR, INTEGER | BYTE},
    {MPI_MINLOC, COLLD_MINLOC, INTEGER_PAIR | FLOATING_PAIR},
    {MPI_MAXLOC, COLLD_MAXLOC, INTEGER_PAIR | FLOATING_PAIR},
};

struct handle_map type_map, op_map;

static int combiner_of(MPI_Datatype datatype) {
    int integers, addresses, datatypes, combiner = MPI_UNDEFINED;
    PMPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &combiner);
    return combiner;
}

/* A type without gaps may still list its bytes out of order, so only these combiners will do. */
static bool is_in_order(MPI_Datatype datatype) {
    int combiner = combiner_of(datatype);
    if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP)
        return combiner == MPI_COMBINER_NAMED;

    int count;
    MPI_Aint no_address;
    MPI_Datatype element;
    PMPI_Type_get_contents(datatype, 1, 0, 1, &count, &no_address, &element);
    bool in_order = is_in_order(element);
    if (combiner_of(element) != MPI_COMBINER_NAMED)
        PMPI_Type_free(&element);
    return in_order;
}

struct layout types_measure(MPI_Datatype datatype) {
    MPI_Count bytes = 0;
    MPI_Aint lower_bound = 0, extent = 0;
    PMPI_Type_size_x(datatype, &bytes);
    PMPI_Type_get_extent(datatype, &lower_bound, &extent);
    return (struct layout){(size_t)bytes, extent, bytes == extent && is_in_order(datatype)};
}

static void add_type(struct predefined_type *type) {
    type->layout = types_measure(type->handle);
    for (size_t i = 0; i < ARRAY_LEN(colld_types); i++) {
        if (colld_types[i].kind == type->kind && colld_types[i].bytes == type->layout.bytes) {
            type->type = colld_types[i].type;
            handle_map_put(&type_map, (uintptr_t)type->handle, type);
            return;
        }
    }
}

void types_init(void) {
    for (size_t i = 0; i < ARRAY_LEN(predefined_types); i++)
        if (predefined_types[i].handle != MPI_DATATYPE_NULL)
            add_type(&predefined_types[i]);
    for (size_t i = 0; i < ARRAY_LEN(predefined_ops); i++)
        handle_map_put(&op_map, (uintptr_t)predefined_ops[i].handle, &predefined_ops[i]);
}
