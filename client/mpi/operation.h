/* An operation for which colld has no kernel, such as a user's. MPI applies it, since only MPI
 * knows how to call a function that may be in C, C++ or Fortran. */
#pragma once

#include "client/mpi/types.h"

struct operation {
    MPI_Op op;
    MPI_Datatype type;
    struct layout layout;
    int code; /* The first failure. */
};

/* On packed operands. The context is a struct operation. */
colld_reduce_fn operation_apply;

/* Operands that colld only brings together, for this rank to combine when the call completes. A
 * nonblocking call needs that: colld would apply the operation on a thread that may not call MPI.
 */
struct fold {
    struct operation operation;
    size_t count; /* Elements in each block. */
    int blocks;   /* How many of them, from the first, make the result. */
    void *result;
    max_align_t data[];
};

/* Holds the operation and the type. Returns NULL for lack of memory. */
struct fold *fold_create(const struct operation *operation, size_t count, int most_blocks);

/* These accept NULL. */
void fold_destroy(struct fold *fold);
int fold_finish(struct fold *fold);
