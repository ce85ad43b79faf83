/* How far a chunk has come, as its slot's progress counter tells, and whom each step wakes.
 *
 * With n members, a chunk's stage is negative while an earlier one holds the slot, counts the
 * members filled in up to n, stays at n during the exchange, and then counts the members drained up
 * to 2n + 1, which is stage 0 of the slot's next chunk. */
#pragma once

#include "colls/local/transfer.h"

static inline int64_t stage_exchange(const struct call *call) {
    return call->venue->board.members;
}

static inline int64_t stage_end(const struct call *call) {
    return 2 * stage_exchange(call) + 1;
}

static inline struct slot *stage_slot(const struct call *call, uint64_t index) {
    return &call->venue->board.head->slots[call_slot(call, index)];
}

static inline int64_t stage_at(const struct call *call, uint64_t index, uint64_t progress) {
    uint64_t laps = (call->first_ticket + index) >> __builtin_ctz(call->venue->board.slot_count);
    return (int64_t)(progress - laps * (uint64_t)stage_end(call));
}

/* Pairs with stage_advance, which publishes the work that was done. */
static inline int64_t stage_of(const struct call *call, uint64_t index) {
    return stage_at(call, index, atomic_load(&stage_slot(call, index)->progress));
}

/* Records work, and wakes whoever can now go on. */
void stage_advance(const struct chunk *chunk, uint32_t gained);

/* The task of filling, or of draining, for all members whose buffers are not private. */
bool stage_is_unclaimed(const struct call *call, uint64_t index, enum side side);
bool stage_claim(const struct chunk *chunk, enum side side);

/* The turn of a reduction that comes after `filled` members, and whose it is: NOBODY's in
 * particular, if no input is private. */
struct turn stage_turn(const struct call *call, uint64_t index, uint32_t filled);
uint32_t stage_turn_owner(const struct call *call, uint64_t index, uint32_t filled);
