/* MPI's datatypes and operations in colld's terms. The lookups are on the path of every call. */
#pragma once

#include "client/mpi/handle_map.h"
#include "client/mpi/ledger.h"

#include <colld.h>
#include <mpi.h>

/* The groups of datatypes by which the standard says where an operation applies. */
enum kind {
    SIGNED = 1 << 0,
    UNSIGNED = 1 << 1,
    FLOATING = 1 << 2,
    COMPLEX = 1 << 3,
    LOGICAL = 1 << 4,
    BYTE = 1 << 5,
    INTEGER_PAIR = 1 << 6,
    FLOATING_PAIR = 1 << 7,
    INTEGER = SIGNED | UNSIGNED,
};

struct layout {
    size_t bytes; /* Of data in one element. */
    MPI_Aint extent;
    bool dense; /* An array of it is already what MPI_Pack would make of it. */
};

struct predefined_type {
    MPI_Datatype handle;
    enum kind kind;
    colld_type type;
    struct layout layout;
};

struct predefined_op {
    MPI_Op handle;
    colld_op op;
    unsigned kinds;
};

extern struct handle_map type_map, op_map;

/* Fills the maps. Call it once, after MPI has started. */
void types_init(void);

/* Asks MPI about any datatype but MPI_DATATYPE_NULL. */
struct layout types_measure(MPI_Datatype datatype);

/* NULL unless it is a predefined type that colld reduces. */
static inline const struct predefined_type *types_find(MPI_Datatype datatype) {
    return handle_map_at(&type_map, (uintptr_t)datatype)->value;
}

/* Sets `type` and `op` if the result is OFFLOADED. */
static inline enum route types_find_reduction(MPI_Datatype datatype, MPI_Op operation,
                                              colld_type *type, colld_op *op) {
    const struct predefined_type *known_type = types_find(datatype);
    const struct predefined_op *known_op = handle_map_at(&op_map, (uintptr_t)operation)->value;
    if (!known_op)
        return FOREIGN_OPERATION;
    if (!known_type)
        return FOREIGN_TYPE;
    if (!(known_op->kinds & known_type->kind))
        return FOREIGN_PAIR;
    *type = known_type->type;
    *op = known_op->op;
    return OFFLOADED;
}
