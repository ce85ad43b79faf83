#include "colls/local/actor.h"

#include "colls/local/stage.h"

#include <stdlib.h>

/* For each call. A lane serves other jobs too, and a rank can claim a buffer of terabytes. */
#define LANE_WARM_BYTES (32 * MIB)

bool actor_init(struct actor *actor, const struct venue *venue, uint32_t member) {
    size_t members = venue->board.members;
    *actor = (struct actor){.venue = *venue, .hands.member = member, .lane = NOBODY};
    actor->hands.operands = calloc(2 * (members + 1), sizeof(struct operand));
    struct buffer(*buffers)[SIDES] = calloc(RING_ENTRIES * members, sizeof *buffers);
    for (size_t i = 0; buffers && i < RING_ENTRIES; i++)
        actor->calls[i].call = (struct call){&actor->venue, .buffers = buffers + i * members};
    return buffers && actor->hands.operands;
}

void actor_fini(struct actor *actor) {
    free(actor->calls[0].call.buffers);
    free(actor->hands.operands);
}

bool actor_can_open(struct actor *actor) {
    const struct board *board = &actor->venue.board;
    actor->arrived =
        board_first_absent(board, actor->opened, (struct members){actor->arrived, board->members});
    return actor->arrived == board->members;
}

colld_status actor_open(struct actor *actor, uint8_t *const own[SIDES], struct error *error) {
    struct open_call *open = &actor->calls[actor->opened % RING_ENTRIES];
    open->call.number = actor->opened;
    open->passed = 0;
    open->warm = false;
    if (call_open(&open->call, actor->hands.member, own, error) != COLLD_OK)
        return error->status;
    actor->opened++;
    actor->arrived = 0;
    return COLLD_OK;
}

struct members actor_awaited(const struct actor *actor, const struct recipe *recipe,
                             bool has_output) {
    const struct board *board = &actor->venue.board;
    if (recipe->info->family == FAMILY_BARRIER || board_is_withdrawn(board, actor->opened))
        return board_everybody(board);
    if (!has_output)
        return (struct members){0, 0};
    if (recipe->info->sides[SIDE_IN].holders == HELD_BY_ROOT)
        return (struct members){recipe->signature.root, recipe->signature.root + 1};
    if (recipe->info->family == FAMILY_SCAN)
        return (struct members){0, recipe_ranks_covered(recipe, actor->hands.member)};
    return board_everybody(board);
}

bool actor_run_unopened(struct actor *actor, const struct recipe *recipe, struct members awaited,
                        struct operand output, bool has_output) {
    const struct board *board = &actor->venue.board;
    if (board_first_dissenter(board, actor->opened, awaited, &recipe->signature) < awaited.end)
        return false;
    if (has_output)
        transfer_express(board, actor->opened, recipe, &actor->hands, output);
    actor->finished = ++actor->opened;
    actor->arrived = 0;
    return true;
}

/* What an actor can do on a chunk. */
enum task {
    TASK_NONE,
    TASK_FILL_OWN,
    TASK_FILL_COMMON,
    TASK_EXCHANGE,
    TASK_ERRAND,
    TASK_DRAIN_OWN,
    TASK_DRAIN_COMMON,
};

static bool is_private(const struct call *call, uint32_t member, enum side side) {
    return member != NOBODY && call->buffers[member][side].reach == REACH_PRIVATE;
}

static bool owes_own(const struct actor *actor, const struct call *call, uint64_t index,
                     enum side side) {
    return is_private(call, actor->hands.member, side) &&
           actor->did[side][call_slot(call, index)] != call->first_ticket + index + 1;
}

static void note_done(struct actor *actor, const struct chunk *chunk, enum side side) {
    actor->did[side][chunk->slot] = chunk->call->first_ticket + chunk->index + 1;
}

static enum task fill_task(const struct actor *actor, const struct call *call, uint64_t index,
                           uint32_t filled) {
    uint32_t private_inputs = call->private_count[SIDE_IN];
    if (call->recipe.info->reduces && private_inputs > 0)
        return owes_own(actor, call, index, SIDE_IN) &&
                       stage_turn_owner(call, index, filled) == actor->hands.member
                   ? TASK_FILL_OWN
                   : TASK_NONE;
    if (owes_own(actor, call, index, SIDE_IN))
        return TASK_FILL_OWN;
    return private_inputs < call->venue->board.members && stage_is_unclaimed(call, index, SIDE_IN)
               ? TASK_FILL_COMMON
               : TASK_NONE;
}

static enum task exchange_task(const struct actor *actor, const struct call *call, uint64_t index) {
    uint32_t slot = call_slot(call, index);
    if (recipe_is_local(&call->recipe))
        return TASK_NONE;
    if (actor->hands.member == 0 && call->recipe.signature.op == OP_USER)
        return atomic_load(&call->venue->board.head->slots[slot].errand) &&
                       stage_of(call, index) == stage_exchange(call)
                   ? TASK_ERRAND
                   : TASK_NONE;
    bool begun = actor->did[SIDE_IN][slot] == call->first_ticket + index + 1 ||
                 (actor->exchanging >> slot & 1);
    return actor->lane != NOBODY && !begun && actor->lane == venue_lane_of(call->venue, index)
               ? TASK_EXCHANGE
               : TASK_NONE;
}

static enum task drain_task(const struct actor *actor, const struct call *call, uint64_t index) {
    if (owes_own(actor, call, index, SIDE_OUT))
        return TASK_DRAIN_OWN;
    bool has_common =
        call->private_count[SIDE_OUT] < call->venue->board.members && !transfer_fold_delivers(call);
    return has_common && stage_is_unclaimed(call, index, SIDE_OUT) ? TASK_DRAIN_COMMON : TASK_NONE;
}

static enum task find_task(const struct actor *actor, const struct call *call, uint64_t index,
                           int64_t stage) {
    if (stage < 0 || stage >= stage_end(call))
        return TASK_NONE;
    if (stage < stage_exchange(call))
        return fill_task(actor, call, index, (uint32_t)stage);
    if (stage == stage_exchange(call))
        return exchange_task(actor, call, index);
    return drain_task(actor, call, index);
}

static void take_turn(struct actor *actor, const struct chunk *chunk, uint32_t filled) {
    const struct call *call = chunk->call;
    struct turn turn = stage_turn(call, chunk->index, filled);
    transfer_fold(chunk, turn, &actor->hands);
    uint32_t gained = turn.end - turn.first;
    if (turn.closes && transfer_fold_delivers(call)) {
        bool own = is_private(call, actor->hands.member, SIDE_OUT);
        gained += 1 + call->venue->board.members - call->private_count[SIDE_OUT] + own;
        note_done(actor, chunk, SIDE_OUT);
    }
    stage_advance(chunk, gained);
}

static void transfer(const struct chunk *chunk, uint32_t member, enum side side) {
    if (side == SIDE_IN)
        transfer_fill(chunk, member);
    else
        transfer_drain(chunk, member);
}

static void transfer_own(struct actor *actor, const struct chunk *chunk, enum side side) {
    transfer(chunk, actor->hands.member, side);
    stage_advance(chunk, 1);
}

static void transfer_common(const struct chunk *chunk, enum side side) {
    const struct call *call = chunk->call;
    for (uint32_t member = 0; member < call->venue->board.members; member++)
        if (!is_private(call, member, side))
            transfer(chunk, member, side);
    stage_advance(chunk, call->venue->board.members - call->private_count[side]);
}

static void run_errand(const struct chunk *chunk) {
    const struct venue *venue = chunk->call->venue;
    _Atomic uint64_t *errand = &venue->board.head->slots[chunk->slot].errand;
    const struct reducer *reducer = &chunk->call->recipe.reducer;
    reducer->user_function(chunk_errand(chunk, false), chunk_errand(chunk, true),
                           atomic_load(errand), reducer->user_context);
    atomic_store(errand, 0);
    venue_summon(venue, venue_lane_of(venue, chunk->index));
}

static void do_task(struct actor *actor, const struct chunk *chunk, enum task task, int64_t stage) {
    bool reduces = chunk->call->recipe.info->reduces;
    switch (task) {
    case TASK_FILL_OWN:
        note_done(actor, chunk, SIDE_IN);
        if (reduces)
            take_turn(actor, chunk, (uint32_t)stage);
        else
            transfer_own(actor, chunk, SIDE_IN);
        break;
    case TASK_FILL_COMMON:
        if (!stage_claim(chunk, SIDE_IN))
            break;
        if (reduces)
            take_turn(actor, chunk, 0);
        else
            transfer_common(chunk, SIDE_IN);
        break;
    case TASK_EXCHANGE:
        note_done(actor, chunk, SIDE_IN);
        actor->exchanging |= UINT64_C(1) << chunk->slot;
        actor->start_exchange(actor, chunk);
        break;
    case TASK_ERRAND:
        run_errand(chunk);
        break;
    case TASK_DRAIN_OWN:
        note_done(actor, chunk, SIDE_OUT);
        transfer_own(actor, chunk, SIDE_OUT);
        break;
    case TASK_DRAIN_COMMON:
        if (stage_claim(chunk, SIDE_OUT))
            transfer_common(chunk, SIDE_OUT);
        break;
    case TASK_NONE:
        break;
    }
}

void actor_end_exchange(struct actor *actor, const struct chunk *chunk) {
    actor->exchanging &= ~(UINT64_C(1) << chunk->slot);
    stage_advance(chunk, 1);
}

static bool is_exchanging(const struct actor *actor, const struct call *call, uint64_t index) {
    uint32_t slot = call_slot(call, index);
    return (actor->exchanging >> slot & 1) &&
           actor->did[SIDE_IN][slot] == call->first_ticket + index + 1;
}

void actor_skip_to(struct actor *actor, uint64_t operation) {
    for (; actor->finished < MIN(operation, actor->opened); actor->finished++) {
        const struct open_call *open = &actor->calls[actor->finished % RING_ENTRIES];
        for (uint64_t i = 0; !open->call.direct && i < actor->venue.board.slot_count; i++)
            if (open->passed + i < open->call.chunks &&
                is_exchanging(actor, &open->call, open->passed + i))
                return;
    }
    if (actor->opened < operation) {
        actor->finished = actor->opened = operation;
        actor->arrived = 0;
    }
}

bool actor_has_begun(struct actor *actor, uint64_t operation, uint64_t chunk) {
    if (operation < actor->finished || operation >= actor->opened)
        return operation < actor->finished;
    const struct open_call *open = &actor->calls[operation % RING_ENTRIES];
    const struct call *call = &open->call;
    return call->direct || chunk < open->passed || chunk >= call->chunks ||
           actor->did[SIDE_IN][call_slot(call, chunk)] > call->first_ticket + chunk;
}

/* Others may be using a member's shared buffers until the chunk's very end. A lane passes as early
 * as any member, so that a chunk that it is summoned to is never beyond its view. */
static bool can_pass(const struct actor *actor, const struct call *call, uint64_t index,
                     int64_t stage) {
    uint32_t me = actor->hands.member;
    if (me == NOBODY)
        return stage > stage_exchange(call) && !is_exchanging(actor, call, index);
    return stage >= (call_member_lends(call, me) ? stage_end(call) : stage_exchange(call) + 1);
}

/* Only a rank can run its user's operation. */
static bool may_do(const struct actor *actor, const struct call *call, enum task task) {
    return actor->hands.member != NOBODY || call->recipe.signature.op != OP_USER ||
           task == TASK_EXCHANGE;
}

/* Does at most one task, on the oldest chunk that has one. */
static enum outcome work_on_chunks(struct actor *actor, struct open_call *open,
                                   enum effort effort) {
    const struct call *call = &open->call;
    uint64_t first = open->passed;
    uint64_t end = first + MIN(call->chunks - first, call->venue->board.slot_count);
    for (uint64_t index = first; index < end; index++) {
        int64_t stage = stage_of(call, index);
        enum task task = find_task(actor, call, index, stage);
        if (task == TASK_NONE || !may_do(actor, call, task)) {
            open->passed += index == open->passed && can_pass(actor, call, index, stage);
            continue;
        }
        if (effort == EFFORT_LIGHT && !call_is_light(call))
            return OUTCOME_DECLINED;
        if (!open->warm && call->chunks > 1)
            call_warm(call, actor->hands.member == NOBODY ? LANE_WARM_BYTES : UINT64_MAX);
        open->warm = true;
        struct chunk chunk = chunk_of(call, index);
        do_task(actor, &chunk, task, stage);
        return OUTCOME_WORKED;
    }
    return open->passed > first ? OUTCOME_WORKED : OUTCOME_IDLE;
}

static enum outcome work_directly(struct actor *actor, struct open_call *open) {
    if (open->passed > 0)
        return OUTCOME_IDLE;
    if (actor->hands.member != NOBODY)
        transfer_direct(&open->call, &actor->hands);
    open->passed = 1;
    return OUTCOME_WORKED;
}

enum outcome actor_work(struct actor *actor, uint64_t end, enum effort effort) {
    enum outcome outcome = OUTCOME_IDLE;
    end = MIN(end, actor->opened);
    for (uint64_t number = actor->finished; number < end && outcome != OUTCOME_WORKED; number++) {
        struct open_call *open = &actor->calls[number % RING_ENTRIES];
        bool direct = open->call.direct;
        enum outcome own =
            direct ? work_directly(actor, open) : work_on_chunks(actor, open, effort);
        if (number == actor->finished && open->passed == (direct ? 1 : open->call.chunks)) {
            actor->finished++;
            own = OUTCOME_WORKED;
        }
        outcome = MAX(outcome, own);
    }
    return outcome;
}
