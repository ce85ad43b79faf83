/* A packed copy of a buffer that colld cannot work on directly. Functions that return an int return
 * an MPI error code. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

struct block {
    char *address;
    int count;
    MPI_Datatype type;
    size_t bytes; /* When packed. */
};

struct parcel {
    char *data; /* The blocks, back to back. */
    bool holds_types;
    int block_count;
    struct block blocks[]; /* The creator fills them in. */
};

/* Returns NULL for lack of memory. */
struct parcel *parcel_create(int block_count, size_t bytes);

enum { ALL_BLOCKS = -1 };
int parcel_pack(struct parcel *parcel, int block);

/* Lets the program free its datatypes before the parcel is unpacked. */
void parcel_hold_types(struct parcel *parcel);

/* The parcels of one call. Either may be NULL. */
struct staging {
    struct parcel *in;
    struct parcel *out;
};

/* Delivers the output if `code` is MPI_SUCCESS, frees both parcels, and returns the first error. */
int staging_finish(struct staging staging, int code);
