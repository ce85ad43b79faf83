#include "colls/local/transfer.h"

static uint32_t rank_of(const struct call *call, uint32_t member) {
    return call->venue->charter.member_ranks[member];
}

static uint32_t block_count(const struct call *call, enum side side) {
    return call->recipe.info->sides[side].per_rank ? call->venue->charter.head->size : 1;
}

static enum reach reach_of(const struct call *call, uint32_t member, enum side side) {
    return call->buffers[member][side].reach;
}

static enum form form_of(const struct call *call, uint32_t member, enum side side) {
    enum form form = call->buffers[member][side].form;
    bool streams = side == SIDE_OUT && !call->direct && call->streams;
    return streams && !form_pours(form) ? FORM_STREAMED : form;
}

/* Writes a member's piece of output. */
static void copy_out(const struct call *call, uint32_t member, struct extent to, struct extent from,
                     enum form source_form) {
    if (to.data != from.data)
        pour_or_copy((struct operand){to.data, form_of(call, member, SIDE_OUT)},
                     (struct operand){from.data, source_form}, MIN(to.bytes, from.bytes));
}

/* Data movement */

/* A rank that fills and drains for itself copies its own block across, as nobody else reads it. */
static bool keeps_own_block(const struct call *call, uint32_t member) {
    return !call->direct && call->recipe.info->sides[SIDE_IN].per_rank &&
           reach_of(call, member, SIDE_IN) == REACH_PRIVATE &&
           reach_of(call, member, SIDE_OUT) == REACH_PRIVATE;
}

/* Whether readers go straight to this member's input. The last of them may have to zero it, so they
 * must then be drained by one worker, which takes them in order. */
static bool is_read_where_it_lies(const struct call *call, uint32_t member) {
    if (!recipe_is_local(&call->recipe) || reach_of(call, member, SIDE_IN) == REACH_PRIVATE)
        return false;
    return form_of(call, member, SIDE_IN) != FORM_TAKEN ||
           !collective_has_many_readers(call->recipe.info) ||
           (call->private_count[SIDE_OUT] == 0 && call->venue->board.members > 1);
}

/* Only the root of a bcast can be without an output. */
static bool reads_last(const struct call *call, uint32_t member) {
    uint32_t later = call->venue->board.members - 1 - member;
    return !collective_has_many_readers(call->recipe.info) || later == 0 ||
           (later == 1 && reach_of(call, member + 1, SIDE_OUT) == REACH_NONE);
}

void transfer_fill(const struct chunk *chunk, uint32_t member) {
    const struct call *call = chunk->call;
    if (reach_of(call, member, SIDE_IN) == REACH_NONE || call_is_bound(call, member, SIDE_IN) ||
        is_read_where_it_lies(call, member))
        return;

    enum form form = form_of(call, member, SIDE_IN);
    for (uint32_t target = 0; target < block_count(call, SIDE_IN); target++) {
        struct extent piece = chunk_piece(chunk, member, SIDE_IN, target);
        if (target == rank_of(call, member) && keeps_own_block(call, member))
            copy_out(call, member, chunk_piece(chunk, member, SIDE_OUT, target), piece, form);
        else
            pour_or_copy(
                (struct operand){chunk_cell(chunk, member, SIDE_IN, target), FORM_ELEMENTS},
                (struct operand){piece.data, form}, piece.bytes);
    }
}

static void drain_movement(const struct chunk *chunk, uint32_t member) {
    const struct call *call = chunk->call;
    uint32_t rank = rank_of(call, member);
    bool per_rank = call->recipe.info->sides[SIDE_OUT].per_rank;
    for (uint32_t block = 0; block < block_count(call, SIDE_OUT); block++) {
        uint32_t source = per_rank ? block : call->recipe.signature.root;
        if (source == rank && keeps_own_block(call, member))
            continue;
        struct extent piece = chunk_piece(chunk, member, SIDE_OUT, source);
        if (is_read_where_it_lies(call,
                                  source)) /* Then the call is local, and ranks are members. */
            copy_out(call, member, piece, chunk_piece(chunk, source, SIDE_IN, rank),
                     reads_last(call, member) ? form_of(call, source, SIDE_IN) : FORM_ELEMENTS);
        else if (source == rank && call_is_bound(call, member, SIDE_IN))
            copy_out(call, member, piece, chunk_piece(chunk, member, SIDE_IN, rank),
                     form_of(call, member, SIDE_IN));
        else
            copy_out(call, member, piece,
                     (struct extent){chunk_cell(chunk, member, SIDE_OUT, source), piece.bytes},
                     FORM_ELEMENTS);
    }
}

/* Reductions */

/* The operands of one reduce_fold. */
struct fold {
    struct operand *sources;
    struct operand *targets;
    size_t source_count;
    size_t target_count;
    bool pours;
    size_t bytes; /* Of the shortest piece. They differ only if a member has broken its entry. */
};

static struct fold fold_begin(struct operand *operands, uint32_t members) {
    return (struct fold){.sources = operands, .targets = operands + members + 1, .bytes = SIZE_MAX};
}

static void add_partial_source(struct fold *fold, void *cell) {
    fold->sources[fold->source_count++] = (struct operand){cell, FORM_PARTIAL};
}

static void add_partial_target(struct fold *fold, void *cell) {
    fold->targets[fold->target_count++] = (struct operand){cell, FORM_PARTIAL};
}

static void add_input(struct fold *fold, const struct chunk *chunk, uint32_t member,
                      uint32_t target) {
    struct extent piece = chunk_piece(chunk, member, SIDE_IN, target);
    enum form form = form_of(chunk->call, member, SIDE_IN);
    fold->sources[fold->source_count++] = (struct operand){piece.data, form};
    fold->pours |= form_pours(form);
    fold->bytes = MIN(fold->bytes, piece.bytes);
}

static void add_output(struct fold *fold, const struct chunk *chunk, uint32_t member) {
    struct extent piece = chunk_piece(chunk, member, SIDE_OUT, 0);
    enum form form = form_of(chunk->call, member, SIDE_OUT);
    fold->targets[fold->target_count++] = (struct operand){piece.data, form};
    fold->pours |= form_pours(form);
    fold->bytes = MIN(fold->bytes, piece.bytes);
}

static void fold_run(const struct fold *fold, const struct reducer *reducer) {
    if (fold->bytes >= reducer->element_bytes)
        (fold->pours ? pour_fold : reduce_fold)(reducer, fold->sources, fold->source_count,
                                                fold->targets, fold->target_count,
                                                fold->bytes / reducer->element_bytes);
}

/* Adds the outputs that get a cell's result and that the worker can write. Returns whether some
 * other member is left to take it from the slot. */
static bool add_readers(struct fold *fold, const struct chunk *chunk, uint32_t cell,
                        uint32_t worker) {
    const struct call *call = chunk->call;
    bool per_rank = call->recipe.info->sides[SIDE_IN].per_rank;
    uint32_t end = per_rank ? cell + 1 : call->venue->board.members;
    bool others = false;
    for (uint32_t member = per_rank ? cell : 0; member < end; member++) {
        enum reach reach = reach_of(call, member, SIDE_OUT);
        if (reach == REACH_PRIVATE && member != worker)
            others = true;
        else if (reach != REACH_NONE)
            add_output(fold, chunk, member);
    }
    return others;
}

/* For a turn within one participant. */
static void fold_cells(const struct chunk *chunk, struct turn turn, const struct hands *hands) {
    const struct call *call = chunk->call;
    bool delivers = turn.closes && transfer_fold_delivers(call);
    for (uint32_t block = 0; block < block_count(call, SIDE_IN); block++) {
        uint8_t *cell = chunk_cell(chunk, turn.first, SIDE_IN, block);
        struct fold fold = fold_begin(hands->operands, call->venue->board.members);
        if (!turn.opens && !turn.on_left)
            add_partial_source(&fold, cell);
        for (uint32_t member = turn.first; member < turn.end; member++)
            add_input(&fold, chunk, member, block);
        if (!turn.opens && turn.on_left)
            add_partial_source(&fold, cell);
        if (!delivers || add_readers(&fold, chunk, block, hands->member))
            add_partial_target(&fold, cell);
        fold_run(&fold, &call->recipe.reducer);
    }
}

/* A scan keeps every partial result, and the participant's total goes into the plan. */
static void fold_prefixes(const struct chunk *chunk, struct turn turn, const struct hands *hands) {
    const struct call *call = chunk->call;
    for (uint32_t member = turn.first; member < turn.end; member++) {
        struct fold fold = fold_begin(hands->operands, call->venue->board.members);
        if (member > call_leader(call, member))
            add_partial_source(&fold, chunk_prefix(chunk, member - 1));
        add_input(&fold, chunk, member, 0);
        add_partial_target(&fold, chunk_prefix(chunk, member));
        if (member + 1 == call_participant_end(call, member) && !recipe_is_local(&call->recipe))
            add_partial_target(&fold, chunk_cell(chunk, member, SIDE_IN, 0));
        fold_run(&fold, &call->recipe.reducer);
    }
}

void transfer_fold(const struct chunk *chunk, struct turn turn, const struct hands *hands) {
    const struct call *call = chunk->call;
    if (call->recipe.info->family == FAMILY_SCAN) {
        fold_prefixes(chunk, turn, hands);
        return;
    }
    for (struct turn part = turn; part.first < turn.end; part.first = part.end) {
        part.end = MIN(turn.end, call_participant_end(call, part.first));
        part.opens = part.first == turn.first && turn.opens;
        part.opens |= part.first == call_leader(call, part.first) && !turn.on_left;
        if (!call_is_bound(call, part.first, SIDE_IN))
            fold_cells(chunk, part, hands);
    }
}

static uint32_t ranks_covered(const struct call *call, uint32_t member) {
    return recipe_ranks_covered(&call->recipe, rank_of(call, member));
}

static void fold_output(struct fold *fold, const struct chunk *chunk, uint32_t member) {
    struct reducer reducer = chunk->call->recipe.reducer;
    reducer.divisor = ranks_covered(chunk->call, member);
    add_output(fold, chunk, member);
    fold_run(fold, &reducer);
}

static void drain_reduction(const struct chunk *chunk, uint32_t member) {
    const struct call *call = chunk->call;
    struct operand operands[3];
    struct fold fold = fold_begin(operands, 1);
    uint32_t leader = call_leader(call, member);
    bool scans = call->recipe.info->family == FAMILY_SCAN;
    if (!scans || rank_of(call, leader) > 0)
        add_partial_source(&fold, chunk_cell(chunk, member, SIDE_OUT, 0));
    uint32_t local_prefix = scans ? ranks_covered(call, member) - rank_of(call, leader) : 0;
    if (local_prefix > 0)
        add_partial_source(&fold, chunk_prefix(chunk, leader + local_prefix - 1));
    fold_output(&fold, chunk, member);
}

/* The plan has read it where it lies. A block that the member gave itself went with its output. */
static void zero_bound_input(const struct chunk *chunk, uint32_t member) {
    const struct call *call = chunk->call;
    const struct collective_info *info = call->recipe.info;
    bool took_own = !info->reduces && reach_of(call, member, SIDE_OUT) != REACH_NONE;
    for (uint32_t block = 0; block < block_count(call, SIDE_IN); block++) {
        struct extent piece = chunk_piece(chunk, member, SIDE_IN, block);
        bool is_own = block == rank_of(call, member) || !info->sides[SIDE_IN].per_rank;
        if (piece.bytes > 0 && !(is_own && took_own))
            memset(piece.data, 0, piece.bytes);
    }
}

void transfer_drain(const struct chunk *chunk, uint32_t member) {
    const struct call *call = chunk->call;
    if (reach_of(call, member, SIDE_OUT) != REACH_NONE && !call_is_bound(call, member, SIDE_OUT))
        (call->recipe.info->reduces ? drain_reduction : drain_movement)(chunk, member);
    if (form_of(call, member, SIDE_IN) == FORM_TAKEN && call_is_bound(call, member, SIDE_IN))
        zero_bound_input(chunk, member);
}

void transfer_direct(const struct call *call, const struct hands *hands) {
    struct chunk chunk = chunk_whole(call);
    uint32_t me = hands->member;
    if (reach_of(call, me, SIDE_OUT) == REACH_NONE)
        return;
    if (!call->recipe.info->reduces) {
        drain_movement(&chunk, me);
        return;
    }
    struct fold fold = fold_begin(hands->operands, call->venue->board.members);
    uint32_t covered = ranks_covered(call, me);
    for (uint32_t member = 0; member < covered; member++)
        add_input(&fold, &chunk, member, me);
    fold_output(&fold, &chunk, me);
}

void transfer_express(const struct board *board, uint64_t operation, const struct recipe *recipe,
                      const struct hands *hands, struct operand output) {
    const struct signature *signature = &recipe->signature;
    size_t bytes = signature->count * signature->element_bytes;
    size_t offset = recipe->info->sides[SIDE_IN].per_rank ? hands->member * bytes : 0;
    if (bytes == 0)
        return;
    if (!recipe->info->reduces) {
        bool per_rank = recipe->info->sides[SIDE_OUT].per_rank;
        for (uint32_t block = 0; block < (per_rank ? board->members : 1); block++) {
            struct ring_entry *source =
                board_entry(board, per_rank ? block : signature->root, operation);
            pour_or_copy((struct operand){(uint8_t *)output.data + block * bytes, output.form},
                         (struct operand){source->payload + offset, FORM_ELEMENTS}, bytes);
        }
        return;
    }
    struct reducer reducer = recipe->reducer;
    reducer.divisor = recipe_ranks_covered(recipe, hands->member);
    for (uint32_t member = 0; member < reducer.divisor; member++)
        hands->operands[member] = (struct operand){
            board_entry(board, member, operation)->payload + offset, FORM_ELEMENTS};
    (form_pours(output.form) ? pour_fold : reduce_fold)(&reducer, hands->operands, reducer.divisor,
                                                        &output, 1, signature->count);
}
