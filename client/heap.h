/* This rank's heap of shared memory, behind colld_alloc. It lasts until its job is left and its
 * last block is freed. Any thread may call these. */
#pragma once

#include "proto/error.h"

struct heap;

/* Takes its own copy of `fd`. NULL: out of memory or descriptors. */
struct heap *heap_create(int fd, uint32_t local_rank);
void heap_release(struct heap *heap);

colld_status heap_allocate(struct heap *heap, size_t bytes, void **memory, struct error *error);

/* Whether a buffer lies in the heap, and where. */
bool heap_find(const struct heap *heap, const void *buffer, size_t bytes, uint64_t *offset);

/* After a failed call, a straggler may still write to its buffers: no block that is in use now
 * is handed out again. */
void heap_stop_reuse(struct heap *heap);
