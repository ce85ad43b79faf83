/* MPI's datatypes and operations in colld's terms. The lookups are on the path of every call. */
#pragma once

#include "client/mpi/handle_map.h"
#include "client/mpi/library.h"

#include <colld.h>

/* The groups of datatypes by which the standard says where an operation applies. */
enum kind {
    SIGNED = 1 << 0,
    UNSIGNED = 1 << 1,
    FLOATING = 1 << 2,
    COMPLEX = 1 << 3,
    C_LOGICAL = 1 << 4,
    FORTRAN_LOGICAL = 1 << 5,
    BYTE = 1 << 6,
    INTEGER_PAIR = 1 << 7,
    FLOATING_PAIR = 1 << 8,
    FORTRAN_REAL = 1 << 9, /* At 16 bytes, it may be C's long double or may be quadruple. */
    FORTRAN_COMPLEX = 1 << 10,
    FORTRAN_PAIR = 1 << 11, /* Its index is a real number. */
};

struct layout {
    size_t bytes; /* Of data in one element. */
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Aint first; /* From an element's address to its first byte. */
    size_t span;    /* From its first byte to past its last. */
    bool dense;     /* An array of it is already what MPI_Pack would make of it. */
};

struct datatype {
    _Atomic bool is_measured;
    enum kind kind;    /* 0 for a derived type. */
    colld_type kernel; /* Or 0. */
    struct layout layout;
};

struct predefined_op {
    colld_op op;
    colld_op op_on_fortran_logicals;
    unsigned kinds;
};

extern struct handle_map datatypes, predefined_ops;

/* Call it once, after MPI has started. */
void types_init(void);

const struct datatype *types_measure(MPI_Datatype handle);

/* NULL for MPI_DATATYPE_NULL. */
static inline const struct datatype *types_find(MPI_Datatype handle) {
    const struct datatype *type = handle_map_get(&datatypes, (uintptr_t)handle);
    return type && type->is_measured ? type : types_measure(handle);
}

/* MPI may give the handle to another type from now on. */
void types_forget(MPI_Datatype handle);

/* NULL for an operation of the user's. One that no collective takes applies to no kinds. */
static inline const struct predefined_op *types_find_op(MPI_Op handle) {
    return handle_map_get(&predefined_ops, (uintptr_t)handle);
}
