/* Elements of one datatype, to and from their packed form. Functions that return an int return an
 * MPI error code. */
#pragma once

#include "client/mpi/gpu.h"
#include "client/mpi/types.h"

struct block {
    uintptr_t address; /* An integer, because it may be reckoned from MPI_BOTTOM. */
    size_t count;
    MPI_Datatype type;
    struct layout layout;
    const struct gpu *gpu; /* NULL in host memory. */
};

static inline size_t block_packed_bytes(const struct block *block) {
    return block->count * block->layout.bytes;
}

int block_pack(const struct block *block, void *packed);
int block_unpack(const struct block *block, const void *packed);

/* Points a block that is not empty to new, zeroed host memory, and returns what to free. NULL for
 * lack of memory. */
void *block_move_to_scratch(struct block *block);
