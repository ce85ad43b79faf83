/* A chunk is the same slice of every block of a call, and a small collective of its own. This is
 * where its pieces lie in the members' buffers, and its cells in the slot.
 *
 * A cell holds what `source` gives to `target`. Where a collective has a single block on one side,
 * all ranks on the other side share the cell, and a reduction folds them into it. Each participant
 * has a work area, with its cells in the order of the partition so that a block of its plan is
 * contiguous. */
#pragma once

#include "colls/local/call.h"

struct chunk {
    const struct call *call;
    uint64_t index;
    uint32_t slot;
    uint8_t *areas;
    uint64_t skip;     /* The bytes of each block that earlier chunks took. */
    uint64_t elements; /* In the largest piece. */
};

struct extent {
    uint8_t *data;
    size_t bytes;
};

static inline uint32_t call_slot(const struct call *call, uint64_t index) {
    return (uint32_t)(call->first_ticket + index) & (call->venue->board.slot_count - 1);
}

struct chunk chunk_of(const struct call *call, uint64_t index);

/* A direct call's only chunk: all of every block, and no slot. */
static inline struct chunk chunk_whole(const struct call *call) {
    return (struct chunk){.call = call, .elements = PAYLOAD_BYTES};
}

/* The part of `block` that falls in the chunk. */
struct span chunk_cut(const struct chunk *chunk, struct span block);

/* The piece that a member gives to rank `peer`, or takes from it. The caller must be able to reach
 * the buffer. */
struct extent chunk_piece(const struct chunk *chunk, uint32_t member, enum side side,
                          uint32_t peer);

/* The cell that `member` puts its piece for rank `peer` in, or takes its piece from. */
uint8_t *chunk_cell(const struct chunk *chunk, uint32_t member, enum side side, uint32_t peer);

/* For a scan: the fold of the inputs from the participant's first member up to this one. */
uint8_t *chunk_prefix(const struct chunk *chunk, uint32_t member);

/* The left operand of an errand, and the right one, which takes the result. */
uint8_t *chunk_errand(const struct chunk *chunk, bool right);

/* The first member of the participant that this one belongs to, and one past the last. */
uint32_t call_leader(const struct call *call, uint32_t member);
uint32_t call_participant_end(const struct call *call, uint32_t member);

/* Whether the plan works straight on this buffer, so that it bypasses the slot. */
bool call_is_bound(const struct call *call, uint32_t member, enum side side);
