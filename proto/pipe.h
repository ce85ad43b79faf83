/* A pipe carries a stream of bytes from one rank to another, for messages and windows. It is made
 * on first need, in a part of the heap's file that follows the ranks' heaps.
 *
 * Ranks of one node share a pipe. Between nodes there is one at each end, and the lanes keep the
 * far one a copy of the near one. A writer never gets more than a ring ahead of its reader, so a
 * daemon always has a place for what comes, and one slow reader holds up nobody else. */
#pragma once

#include "proto/heap_view.h"

#include <stdalign.h>

#define RING_BYTES (512 * KIB)
/* The reader of a far pipe reports once it has freed this much. */
#define REPORT_BYTES (RING_BYTES / 4)

/* On one node, for one job. They are numbered from 1. */
enum { MAX_PIPES = 1 << 18 };

/* Each party has a stack of the pipes that it has to look at, and takes all of it at once. */
struct news {
    alignas(CACHE_LINE) _Atomic uint32_t top;
    /* For a rank: its library thread sleeps, and is to be woken for urgent news and for nothing
     * else. */
    _Atomic uint32_t listening;
};

enum audience { FOR_READER, FOR_LANE, AUDIENCES };

/* Positions count the stream's bytes. The daemon checks all that it reads here. */
struct pipe {
    /* Set by its maker, before it is first in any news. */
    uint32_t source; /* In the world. */
    uint32_t source_local_rank;
    uint32_t target_node;
    uint32_t target_local_rank;
    uint32_t lane;

    alignas(2 * CACHE_LINE) _Atomic uint64_t written;
    _Atomic uint64_t urgent; /* What ends here is worth waking a thread that only listens. */
    struct {
        _Atomic uint32_t listed;
        _Atomic uint32_t next;
    } listings[AUDIENCES];

    alignas(2 * CACHE_LINE) _Atomic uint64_t taken;
    _Atomic uint32_t writer_waits;

    /* How much is in the far pipe. It is reported on request, and is UINT64_MAX once the job has
     * ended over there. */
    alignas(2 * CACHE_LINE) _Atomic uint64_t delivered;
    _Atomic uint32_t wants_receipt;

    alignas(4 * KIB) uint8_t ring[RING_BYTES];
};

/* Where a node's pipes are. */
struct pipe_yard {
    struct heap_view view;
    int heap_fd;
    uint32_t local_ranks;
    uint32_t most_pipes;
};

static inline struct pipe_yard pipe_yard(int heap_fd, uint32_t size, uint32_t local_ranks) {
    return (struct pipe_yard){.heap_fd = heap_fd,
                              .local_ranks = local_ranks,
                              .most_pipes = MIN(2 * (uint64_t)size * local_ranks, MAX_PIPES)};
}

/* NULL if there is no such number, or the pipe cannot be mapped. */
struct pipe *pipe_find(struct pipe_yard *yard, uint32_t number);

/* Puts a pipe in the news, unless it is there. It publishes what was written, and is a full fence.
 */
void pipe_list(struct pipe *pipe, uint32_t number, enum audience audience, struct news *news);

/* For a pipe from a stack that was taken: returns the next one's number, or 0. Look at the pipe
 * after this, since its next change lists it again. */
uint32_t pipe_unlist(struct pipe *pipe, enum audience audience);

/* Up to RING_BYTES of the stream, which may go round the end of the ring. */
struct stretch {
    uint8_t *data[2];
    size_t bytes[2];
};

static inline struct stretch pipe_stretch(struct pipe *pipe, uint64_t position, size_t bytes) {
    size_t offset = position % RING_BYTES;
    size_t first = MIN(bytes, RING_BYTES - offset);
    return (struct stretch){{pipe->ring + offset, pipe->ring}, {first, bytes - first}};
}
