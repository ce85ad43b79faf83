#include "daemon/lane/binding.h"

#include <stdlib.h>

static bool is_local(const struct call *call, uint32_t rank) {
    return call->venue->charter.seats[rank].node == call->venue->charter.head->node;
}

/* The whole block that one rank gives to another, as whichever of the two is here knows it. */
static struct span whole_block(const struct call *call, uint32_t source, uint32_t target) {
    const struct seat *seats = call->venue->charter.seats;
    if (is_local(call, source))
        return call_block(call, seats[source].member, SIDE_IN, target);
    if (is_local(call, target))
        return call_block(call, seats[target].member, SIDE_OUT, source);
    return (struct span){0};
}

static size_t full_cell_bytes(const struct chunk *chunk) {
    return chunk->elements * chunk->call->recipe.reducer.partial_bytes;
}

static size_t cell_bytes(const struct chunk *chunk, uint32_t source, uint32_t target,
                         struct extents *extents) {
    const struct recipe *recipe = &chunk->call->recipe;
    if (recipe->info->sizes == SIZES_EQUAL)
        return full_cell_bytes(chunk);
    struct span block = whole_block(chunk->call, source, target);
    if (recipe->info->sizes == SIZES_PRIVATE) {
        extents->sizes_hash = hash_step(extents->sizes_hash, block.bytes);
        extents->whole_bytes += block.bytes;
    }
    return chunk_cut(chunk, block).bytes / recipe->reducer.element_bytes *
           recipe->reducer.partial_bytes;
}

/* The drain pours the block that a member gives itself straight out of the input. Where no other
 * rank needs it, the plan is given its cell, and so has nothing to copy. */
static bool ignores_own_block(const struct call *call, uint32_t member) {
    const struct collective_info *info = call->recipe.info;
    return call->buffers[member][SIDE_IN].form == FORM_TAKEN && !info->reduces &&
           !collective_has_many_readers(info);
}

/* A block of a vector is a share of its one cell. */
static void add_share(const struct binding *binding, int block, enum side side,
                      struct extents *extents) {
    const struct chunk *chunk = binding->chunk;
    uint8_t *cell = binding->bound[side] ? chunk_piece(chunk, binding->leader, side, 0).data
                                         : chunk_cell(chunk, binding->leader, side, 0);
    size_t unit = chunk->call->recipe.reducer.partial_bytes;
    size_t first = chunk->elements * (size_t)block / (size_t)binding->plan->work_blocks;
    size_t end = chunk->elements * (size_t)(block + 1) / (size_t)binding->plan->work_blocks;
    if (first < end)
        extents_add(extents, (struct extent){cell + first * unit, (end - first) * unit});
}

/* A block of a gather or a scatter has a cell for each rank of that participant. */
static void add_cells(const struct binding *binding, uint32_t block, enum side side,
                      struct extents *extents) {
    const struct chunk *chunk = binding->chunk;
    const struct recipe *recipe = &chunk->call->recipe;
    enum side many = recipe->info->sides[SIDE_IN].per_rank ? SIDE_IN : SIDE_OUT;
    bool in_buffer = binding->bound[side] && (side == many || block == binding->participant);
    uint32_t hub = collective_has_root(recipe->info)
                       ? recipe->signature.root
                       : chunk->call->venue->charter.member_ranks[binding->leader];
    const struct partition *partition = recipe->partition;
    for (uint32_t at = partition->start[block]; at < partition->start[block + 1]; at++) {
        uint32_t rank = partition->rank_at[at];
        size_t bytes = many == SIDE_IN ? cell_bytes(chunk, hub, rank, extents)
                                       : cell_bytes(chunk, rank, hub, extents);
        if (in_buffer && !(rank == hub && ignores_own_block(chunk->call, binding->leader)))
            extents_add(extents, chunk_piece(chunk, binding->leader, side, rank));
        else
            extents_add(extents,
                        (struct extent){chunk_cell(chunk, binding->leader, many, rank), bytes});
    }
}

/* A block of an alltoall has a cell for each pair of ranks. */
static void add_pairs(const struct binding *binding, uint32_t block, enum side side,
                      struct extents *extents) {
    const struct chunk *chunk = binding->chunk;
    const struct partition *partition = chunk->call->recipe.partition;
    const struct seat *seats = chunk->call->venue->charter.seats;
    uint32_t from = side == SIDE_IN ? binding->participant : block;
    uint32_t to = side == SIDE_IN ? block : binding->participant;
    for (uint32_t a = partition->start[from]; a < partition->start[from + 1]; a++) {
        for (uint32_t b = partition->start[to]; b < partition->start[to + 1]; b++) {
            uint32_t source = partition->rank_at[a];
            uint32_t target = partition->rank_at[b];
            uint32_t member = seats[side == SIDE_IN ? source : target].member;
            uint32_t peer = side == SIDE_IN ? target : source;
            size_t bytes = cell_bytes(chunk, source, target, extents);
            if (call_is_bound(chunk->call, member, side) &&
                !(source == target && ignores_own_block(chunk->call, member)))
                extents_add(extents, chunk_piece(chunk, member, side, peer));
            else
                extents_add(extents, (struct extent){chunk_cell(chunk, member, side, peer), bytes});
        }
    }
}

/* SIDE_IN is where a block starts out, and SIDE_OUT where it is once it has been written. */
static void add_block(const struct binding *binding, int block, enum side side,
                      struct extents *extents) {
    const struct collective_info *info = binding->chunk->call->recipe.info;
    if (info->family == FAMILY_ALLTOALL)
        add_pairs(binding, (uint32_t)block, side, extents);
    else if (collective_is_per_rank(info))
        add_cells(binding, (uint32_t)block, side, extents);
    else
        add_share(binding, block, side, extents);
}

/* A step that is negative writes. */
static void locate(const struct binding *binding, int step, struct run run,
                   struct extents *extents) {
    extents_clear(extents);
    if (run.space == SPACE_SCRATCH) {
        size_t first = binding->scratch_offsets[run.first];
        size_t end = binding->scratch_offsets[run.first + run.count];
        extents_add(extents, (struct extent){binding->scratch + first, end - first});
        return;
    }
    bool pairs = binding->chunk->call->recipe.info->family == FAMILY_ALLTOALL;
    for (int i = 0; i < run.count; i++) {
        int block = plan_run_block(binding->plan, run, i);
        bool is_input = pairs ? run.space == SPACE_OUTGOING
                              : step >= 0 && plan_reads_input(binding->plan, step, block);
        add_block(binding, block, is_input ? SIDE_IN : SIDE_OUT, extents);
    }
}

void binding_read(const struct binding *binding, int step, struct run run,
                  struct extents *extents) {
    locate(binding, step, run, extents);
}

void binding_write(const struct binding *binding, struct run run, struct extents *extents) {
    locate(binding, -1, run, extents);
}

static size_t shape_bytes(const struct binding *binding, struct block_shape shape,
                          struct extents *spare) {
    const struct recipe *recipe = &binding->chunk->call->recipe;
    if (recipe->info->family == FAMILY_ALLTOALL && recipe->info->sizes == SIZES_EQUAL)
        return full_cell_bytes(binding->chunk) *
               partition_width(recipe->partition, (uint32_t)shape.source) *
               partition_width(recipe->partition, (uint32_t)shape.index);
    /* With private sizes, a participant only ever holds blocks that it sends or receives. */
    bool pairs = recipe->info->family == FAMILY_ALLTOALL;
    bool incoming = pairs && (uint32_t)shape.source != binding->participant;
    extents_clear(spare);
    add_block(binding, incoming ? shape.source : shape.index, incoming ? SIDE_OUT : SIDE_IN, spare);
    return spare->bytes;
}

bool binding_init(struct binding *binding, const struct chunk *chunk, const struct plan *plan,
                  uint32_t leader, struct extents *spare) {
    const struct call *call = chunk->call;
    uint32_t rank = call->venue->charter.member_ranks[leader];
    *binding = (struct binding){
        .chunk = chunk,
        .plan = plan,
        .participant = call->recipe.partition->participant_of[rank],
        .leader = leader,
        .bound = {call_is_bound(call, leader, SIDE_IN), call_is_bound(call, leader, SIDE_OUT)}};
    if (plan->scratch_blocks == 0)
        return true;

    size_t *offsets = calloc((size_t)plan->scratch_blocks + 1, sizeof *offsets);
    if (!offsets)
        return false;
    for (int i = 0; i < plan->scratch_blocks; i++)
        offsets[i + 1] = offsets[i] + shape_bytes(binding, plan->scratch_shapes[i], spare);
    binding->scratch_offsets = offsets;
    /* A plan writes scratch before reading it, unless a rank changes its sizes on the way. Even
     * then, nothing of another job's may show through. */
    size_t bytes = offsets[plan->scratch_blocks] + 1;
    binding->scratch = call->recipe.info->sizes == SIZES_EQUAL ? malloc(bytes) : calloc(bytes, 1);
    return binding->scratch != NULL;
}

void binding_fini(struct binding *binding) {
    free(binding->scratch);
    free(binding->scratch_offsets);
}
