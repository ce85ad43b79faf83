/* MPI's datatypes and operations in colld's terms. */
#pragma once

#include "client/mpi/ledger.h"

#include <colld.h>
#include <mpi.h>

/* Call it once, after MPI has started. */
void types_init(void);

/* Sets `type` and `op` if the result is OFFLOADED. */
enum route types_find_reduction(MPI_Datatype datatype, MPI_Op operation, colld_type *type,
                                colld_op *op);

struct layout {
    size_t bytes; /* Of data in one element. */
    MPI_Aint extent;
    bool dense; /* An array of it is already what MPI_Pack would make of it. */
};

/* Any datatype but MPI_DATATYPE_NULL. */
struct layout types_layout(MPI_Datatype datatype);
