/* Finds buffers that would be written while something else uses the same bytes. */
#pragma once

#include "proto/board.h"
#include "proto/error.h"

/* All of [address, address + bytes), or only its `blocks` if it has them. */
struct region {
    uintptr_t address;
    uint64_t bytes;
    const struct span *blocks;
    uint32_t block_count;
};

static inline bool regions_are_apart(const struct region *a, const struct region *b) {
    return a->bytes == 0 || b->bytes == 0 || a->address + a->bytes <= b->address ||
           b->address + b->bytes <= a->address;
}

/* Blocks of the input may overlap each other. Nothing may overlap a block of the output. */
colld_status overlap_check(const struct region *input, const struct region *output,
                           struct error *error);
