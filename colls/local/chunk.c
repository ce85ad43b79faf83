#include "colls/local/chunk.h"

struct chunk chunk_of(const struct call *call, uint64_t index) {
    const struct signature *signature = &call->recipe.signature;
    uint64_t before = index * call->slice;
    struct chunk chunk = {.call = call,
                          .index = index,
                          .slot = call_slot(call, index),
                          .skip = before * signature->element_bytes,
                          .elements = call->slice};
    chunk.areas = board_slot_areas(&call->venue->board, chunk.slot);
    if (call->recipe.info->sizes != SIZES_PRIVATE)
        chunk.elements = MIN(call->slice, signature->count - MIN(before, signature->count));
    return chunk;
}

struct span chunk_cut(const struct chunk *chunk, struct span block) {
    if (chunk->skip >= block.bytes)
        return (struct span){0};
    uint64_t most = chunk->elements * chunk->call->recipe.signature.element_bytes;
    return (struct span){block.offset + chunk->skip, MIN(block.bytes - chunk->skip, most)};
}

struct extent chunk_piece(const struct chunk *chunk, uint32_t member, enum side side,
                          uint32_t peer) {
    struct span span = chunk_cut(chunk, call_block(chunk->call, member, side, peer));
    if (span.bytes == 0)
        return (struct extent){0};
    return (struct extent){chunk->call->buffers[member][side].base + span.offset, span.bytes};
}

uint32_t call_leader(const struct call *call, uint32_t member) {
    uint32_t rank = call->venue->charter.member_ranks[member];
    return member - partition_offset(call->recipe.partition, rank);
}

static uint32_t participant_width(const struct call *call, uint32_t rank) {
    const struct partition *partition = call->recipe.partition;
    return partition_width(partition, partition->participant_of[rank]);
}

uint32_t call_participant_end(const struct call *call, uint32_t member) {
    return call_leader(call, member) +
           participant_width(call, call->venue->charter.member_ranks[member]);
}

static uint8_t *area(const struct chunk *chunk, size_t index) {
    return chunk->areas + index * chunk->call->venue->board.area_bytes;
}

/* An alltoall's participant of n members has n areas of work cells, then n of outgoing ones. The
 * block between two participants is ordered by source, then by target, at both ends. A
 * participant's block for itself lies only among the work cells, so the plan's copy of it has
 * nothing to do. */
static uint8_t *pair_cell(const struct chunk *chunk, uint32_t member, enum side side, uint32_t peer,
                          size_t stride) {
    const struct call *call = chunk->call;
    const struct partition *partition = call->recipe.partition;
    uint32_t rank = call->venue->charter.member_ranks[member];
    size_t width = participant_width(call, rank);
    size_t offset = partition_offset(partition, rank);
    size_t work = 2 * (member - offset);
    if (side == SIDE_OUT)
        return area(chunk, work) + (partition->position_of[peer] * width + offset) * stride;

    bool stays = partition->participant_of[peer] == partition->participant_of[rank];
    size_t block = partition->start[partition->participant_of[peer]] * width;
    size_t cell =
        block + offset * participant_width(call, peer) + partition_offset(partition, peer);
    return area(chunk, stays ? work : work + width) + cell * stride;
}

uint8_t *chunk_cell(const struct chunk *chunk, uint32_t member, enum side side, uint32_t peer) {
    const struct call *call = chunk->call;
    const struct collective_info *info = call->recipe.info;
    size_t stride = chunk->elements * call->recipe.reducer.partial_bytes;
    if (info->family == FAMILY_ALLTOALL)
        return pair_cell(chunk, member, side, peer, stride);

    uint8_t *work = area(chunk, 2 * (size_t)call_leader(call, member));
    if (!collective_is_per_rank(info))
        return work;
    uint32_t owner = info->sides[side].per_rank ? peer : call->venue->charter.member_ranks[member];
    return work + call->recipe.partition->position_of[owner] * stride;
}

uint8_t *chunk_prefix(const struct chunk *chunk, uint32_t member) {
    return area(chunk, 2 * (size_t)member + 1);
}

uint8_t *chunk_errand(const struct chunk *chunk, bool right) {
    return area(chunk, 2 * (size_t)chunk->call->venue->board.members + right);
}

bool call_is_bound(const struct call *call, uint32_t member, enum side side) {
    const struct recipe *recipe = &call->recipe;
    enum reach reach = call->buffers[member][side].reach;
    bool converts = recipe->reducer.converts || recipe->info->family == FAMILY_SCAN;
    bool has_own_cells = recipe->info->family == FAMILY_ALLTOALL ||
                         participant_width(call, call->venue->charter.member_ranks[member]) == 1;
    bool adds = side == SIDE_OUT && form_pours(call->buffers[member][side].form);
    return (reach == REACH_SHARED || reach == REACH_STAGED) && !recipe_is_local(recipe) &&
           !converts && has_own_cells && !adds;
}
