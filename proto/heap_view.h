/* A view of the heaps that colld_alloc draws on. They all lie in one sparse file per job and node,
 * so an offset names a buffer, and allocating needs no word with anybody.
 *
 * A view maps a heap from its start, and maps it anew at twice the size when a buffer lies further
 * out. Old mappings stay, so every address stays valid for as long as the view does. */
#pragma once

#include "proto/budget.h"

enum {
    HEAP_FIRST_SHIFT = 22,
    HEAP_LAST_SHIFT = 42,
    HEAP_MAPPINGS = HEAP_LAST_SHIFT - HEAP_FIRST_SHIFT + 1,
};
#define HEAP_BYTES (UINT64_C(1) << HEAP_LAST_SHIFT)

/* Of one rank's heap. All zeros is an empty view. */
struct heap_view {
    uint8_t *base; /* The largest mapping. */
    uint64_t bytes;
    uint8_t *mappings[HEAP_MAPPINGS];
    uint8_t *warm;         /* A flag for each granule of the largest mapping. */
    struct budget *budget; /* That pays for the mappings, or NULL. */
};

static inline uint64_t heap_mapping_bytes(size_t mapping) {
    return UINT64_C(1) << (HEAP_FIRST_SHIFT + mapping);
}

/* The address of a buffer, or NULL if it is out of range or cannot be mapped. */
uint8_t *heap_view_reach(struct heap_view *view, int fd, uint32_t local_rank, uint64_t offset,
                         uint64_t bytes);

/* Fills the page tables for a buffer, the first time that it is seen. Chunks fall to different
 * processes each time, so page faults would otherwise trickle on for many calls. What it
 * fills comes off the allowance, and it stops when that is spent. */
void heap_view_warm(struct heap_view *view, const uint8_t *buffer, uint64_t bytes,
                    uint64_t *allowance_bytes);

void heap_view_fini(struct heap_view *view);
