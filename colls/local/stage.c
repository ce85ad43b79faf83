#include "colls/local/stage.h"

/* The first member from `member` on whose input is private, or the number of members. */
static uint32_t next_private(const struct call *call, uint32_t member) {
    while (member < call->venue->board.members &&
           call->buffers[member][SIDE_IN].reach != REACH_PRIVATE)
        member++;
    return member;
}

/* Two members share the load by going first on alternate chunks. The operands keep their order. */
static bool turns_are_swapped(const struct call *call, uint64_t index) {
    return index % 2 == 1 && call->venue->board.members == 2 && call->private_count[SIDE_IN] == 2 &&
           call_leader(call, 1) == 0 && call->recipe.info->family != FAMILY_SCAN;
}

uint32_t stage_turn_owner(const struct call *call, uint64_t index, uint32_t filled) {
    if (call->private_count[SIDE_IN] == 0)
        return NOBODY;
    return turns_are_swapped(call, index) ? 1 - filled : next_private(call, filled);
}

struct turn stage_turn(const struct call *call, uint64_t index, uint32_t filled) {
    uint32_t members = call->venue->board.members;
    if (turns_are_swapped(call, index))
        return (struct turn){.first = 1 - filled,
                             .end = 2 - filled,
                             .opens = filled == 0,
                             .closes = filled == 1,
                             .on_left = true};
    uint32_t end = MIN(next_private(call, next_private(call, filled) + 1), members);
    return (struct turn){
        .first = filled, .end = end, .opens = filled == 0, .closes = end == members};
}

static uint64_t claim_value(const struct call *call, uint64_t index, enum side side) {
    return (call->first_ticket + index) * SIDES + side + 1;
}

bool stage_is_unclaimed(const struct call *call, uint64_t index, enum side side) {
    return atomic_load(&stage_slot(call, index)->claim) < claim_value(call, index, side);
}

/* Claims only grow, so an actor that comes late to a chunk cannot win one. */
bool stage_claim(const struct chunk *chunk, enum side side) {
    _Atomic uint64_t *claim = &stage_slot(chunk->call, chunk->index)->claim;
    uint64_t wanted = claim_value(chunk->call, chunk->index, side);
    uint64_t seen = atomic_load(claim);
    return seen < wanted && atomic_compare_exchange_strong(claim, &seen, wanted);
}

static void wake_fillers(const struct call *call, uint64_t index, uint32_t filled) {
    uint32_t owner = call->recipe.info->reduces ? stage_turn_owner(call, index, filled) : NOBODY;
    if (owner < call->venue->board.members)
        venue_ring_member(call->venue, owner);
    else if (filled == 0 && call->private_count[SIDE_IN] > 0)
        venue_ring_all(call->venue);
    else if (filled == 0)
        venue_ring_helpers(call->venue);
}

static void wake_drainers(const struct call *call) {
    if (call->private_count[SIDE_OUT] > 0 || call->recipe.signature.op == OP_USER)
        venue_ring_all(call->venue);
    else if (call->chunks > 1)
        venue_ring_helpers(call->venue);
}

/* Given that it did for this one. A closing turn that leaves nothing to drain wakes nobody. */
static bool woke_all_for_every_chunk(const struct call *call) {
    return call->private_count[SIDE_OUT] > 0 &&
           (call->chunks == 1 || !transfer_fold_delivers(call));
}

/* Of those who end the last chunks at the same time, at least one sees that all have ended. */
static bool has_ended(const struct call *call) {
    uint64_t index = call->chunks - MIN(call->chunks, call->venue->board.slot_count);
    while (index < call->chunks && stage_of(call, index) >= stage_end(call))
        index++;
    return index == call->chunks;
}

/* The slot passes to a later chunk of this call, or else to a later call. If that has not been
 * posted by all yet, the last member to post it does the waking. */
static void wake_after_end(const struct chunk *chunk, bool drainers_were_woken) {
    const struct call *call = chunk->call;
    const struct venue *venue = call->venue;
    if (call->chunks - chunk->index > venue->board.slot_count) {
        wake_fillers(call, chunk->index + venue->board.slot_count, 0);
        return;
    }
    if (!hall_has_sleepers(venue->premises->hall) &&
        atomic_load(&venue->board.head->delegated_end) <= call->number + 1)
        return;
    bool has_successor = board_all_posted(&venue->board, call->number + 1);
    if (has_successor || ((call->lenders > 0 || !drainers_were_woken) && has_ended(call)))
        venue_ring_all(venue);
    if (has_successor && atomic_load(&venue->board.head->delegated_end) > call->number + 1)
        venue_summon(venue, venue_lane_of(venue, 0));
}

void stage_advance(const struct chunk *chunk, uint32_t gained) {
    const struct call *call = chunk->call;
    _Atomic uint64_t *progress = &stage_slot(call, chunk->index)->progress;
    int64_t before = stage_at(call, chunk->index, atomic_fetch_add(progress, gained));
    if (before < 0 || before >= stage_end(call))
        return; /* A member has written nonsense, which stalls only its own group. */
    int64_t stage = before + gained;
    if (stage == stage_exchange(call) && recipe_is_local(&call->recipe)) {
        atomic_fetch_add(progress, 1);
        stage++;
    }

    if (stage < stage_exchange(call))
        wake_fillers(call, chunk->index, (uint32_t)stage);
    else if (stage == stage_exchange(call))
        venue_summon(call->venue, venue_lane_of(call->venue, chunk->index));
    else if (stage >= stage_end(call))
        wake_after_end(chunk, before > stage_exchange(call) && woke_all_for_every_chunk(call));
    else if (before <= stage_exchange(call))
        wake_drainers(call);
}
