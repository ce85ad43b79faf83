/* A packed copy of a buffer that colld cannot work on directly. Functions that return an int return
 * an MPI error code, and all that take a parcel but parcel_add accept NULL. */
#pragma once

#include "client/mpi/block.h"

struct parcel {
    char *data; /* The blocks, back to back. */
    bool is_input;
    bool holds_types;
    int block_count;
    struct block blocks[];
};

/* Returns NULL for lack of memory. */
struct parcel *parcel_create(int most_blocks, size_t bytes);
void parcel_destroy(struct parcel *parcel);

/* The block must not be empty. */
void parcel_add(struct parcel *parcel, const struct block *block);

/* Does nothing unless it `is_input`. */
int parcel_pack(const struct parcel *parcel);
int parcel_unpack(const struct parcel *parcel);

/* Lets the program free its datatypes while the parcel lasts. */
void parcel_hold_types(struct parcel *parcel);
