/* Phases in which every rank does the same to the ranks at fixed offsets round a ring. */
#pragma once

#include "colls/plan/builder.h"

static inline int ring_at(struct team t, int offset) {
    return modulo(t.rank + offset, t.size);
}

/* Leaves block r reduced on rank r. */
void phase_ring_reduce_scatter(struct builder *b, struct team t);

/* Spreads all blocks. This rank starts with `held` of them, from block r on, and the next rank with
 * `held_by_next`. */
void phase_ring_allgather(struct builder *b, struct team t, int held, int held_by_next);

/* Bruck's allgather. Block i of `area` belongs to rank r + i, and only the first is there yet. */
void phase_bruck(struct builder *b, struct team t, struct run area, int radix);

/* Sends straight to every other rank and receives from it, at most `window` ranks at a time. In an
 * alltoall each gets its outgoing block, and otherwise block r. */
void phase_shift_own_block(struct builder *b, struct team t, int window);
void phase_shift_outgoing(struct builder *b, struct team t, int window);

/* A round that sends `given` to `peer` and receives the peer's work block from it. */
void phase_swap_round(struct builder *b, int peer, struct run given);

/* An alltoall's block from a rank to itself. */
void phase_keep_own_block(struct builder *b, struct team t);
