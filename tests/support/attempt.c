#include "tests/support/attempt.h"

#include "tests/support/buffer.h"
#include "tests/support/dice.h"
#include "tests/support/numbers.h"

#include <stdio.h>

enum { GUARD = 0xa5, GUARD_BYTES = 256, DEFAULT_PERIOD = 251, MAX_GAP_ELEMENTS = 3 };

static struct trial with_defaults(struct trial trial, int ranks) {
    trial.type = trial.type ? trial.type : COLLD_INT32;
    trial.op = trial.op ? trial.op : COLLD_SUM;
    trial.operand_elements = MAX(trial.operand_elements, 1);
    trial.root %= ranks;
    trial.shared_inputs = trial.shared_inputs ? trial.shared_inputs : "n";
    trial.shared_outputs = trial.shared_outputs ? trial.shared_outputs : "n";
    trial.calls = trial.calls ? trial.calls : "b";
    trial.period = trial.period ? trial.period : DEFAULT_PERIOD;
    trial.ranks = ranks;
    trial.layout_seed = trial.seed;
    return trial;
}

static int block_count(const struct attempt *attempt, enum side side) {
    return model_block_count(&attempt->trial, attempt->rank, side);
}

static struct model_block block_at(const struct attempt *attempt, enum side side, int index) {
    return model_block(&attempt->trial, attempt->rank, side, index);
}

static char kind_of_call(const struct attempt *attempt) {
    return letter_for_rank(attempt->trial.calls, attempt->rank);
}

static bool pours(const struct attempt *attempt) {
    return trial_pouring(&attempt->trial, attempt->rank) != 'n';
}

/* Laying out the buffers */

/* Blocks with displacements come in a rotated order, with gaps. Returns where the last ends. */
static size_t place_blocks(const struct attempt *attempt, enum side side, struct dice *dice,
                           size_t offsets[]) {
    enum collective collective = attempt->trial.collective;
    bool displaced = model_has_counts(collective) && !model_reduces(collective) &&
                     model_is_per_rank(collective, side);
    size_t gap_unit = collective == COLL_ALLTOALLW ? 1 : type_bytes(attempt->trial.type);
    int count = block_count(attempt, side);
    int first = displaced ? (int)dice_roll(dice, attempt->trial.ranks) : 0;
    size_t end = 0;
    for (int i = 0; i < count; i++) {
        int index = (first + i) % count;
        offsets[index] = end + (displaced ? dice_roll(dice, MAX_GAP_ELEMENTS + 1) * gap_unit : 0);
        end = offsets[index] + block_at(attempt, side, index).bytes;
    }
    return end;
}

/* Returns where the buffer begins. */
static uint8_t *make_arena(struct attempt *attempt, enum side side, size_t bytes, size_t skew) {
    const struct trial *trial = &attempt->trial;
    struct arena *arena = &attempt->arenas[side];
    const char *sharing = side == SIDE_IN ? trial->shared_inputs : trial->shared_outputs;
    arena->shared = letter_for_rank(sharing, attempt->rank) == 'y';
    arena->bytes = GUARD_BYTES + skew + bytes + GUARD_BYTES;
    arena->memory = buffer_allocate(attempt->group, arena->bytes, arena->shared);
    memset(arena->memory, GUARD, arena->bytes);
    return arena->memory + GUARD_BYTES + skew;
}

static void lay_out(struct attempt *attempt, enum side side) {
    struct dice dice = dice_for(~attempt->trial.layout_seed, attempt->rank, side);
    size_t offsets[MAX_TEST_RANKS] = {0};
    size_t bytes = place_blocks(attempt, side, &dice, offsets);
    size_t skew = attempt->trial.misaligned ? dice_roll(&dice, CACHE_LINE) : 0;
    uint8_t *data = make_arena(attempt, side, bytes, skew);
    for (int index = 0; index < block_count(attempt, side); index++)
        attempt->blocks[side][index] = data + offsets[index];
    /* Where MPI ignores a buffer, programs pass anything. */
    bool omitted = block_count(attempt, side) == 0 && dice_one_in(&dice, 2);
    attempt->arguments.sides[side].data = omitted ? NULL : data;
}

/* The larger buffer holds the other one too: at this rank's block, or for a reduction in front. */
static void lay_out_in_place(struct attempt *attempt) {
    enum collective collective = attempt->trial.collective;
    bool output_is_larger = model_is_per_rank(collective, SIDE_OUT);
    enum side host = output_is_larger ? SIDE_OUT : SIDE_IN;
    enum side guest = output_is_larger ? SIDE_IN : SIDE_OUT;
    lay_out(attempt, host);
    bool at_own_block = !model_is_per_rank(collective, guest) && !model_reduces(collective);
    for (int index = 0; index < block_count(attempt, guest); index++)
        attempt->blocks[guest][index] = attempt->blocks[host][at_own_block ? attempt->rank : index];
    attempt->arguments.sides[guest].data = attempt->arguments.sides[host].data;
}

static bool is_in_place(const struct attempt *attempt) {
    const struct trial *trial = &attempt->trial;
    bool wanted = trial->in_place == IN_PLACE_EVERYWHERE ||
                  (trial->in_place == IN_PLACE_ON_EVEN_RANKS && attempt->rank % 2 == 0);
    bool has_both = block_count(attempt, SIDE_IN) > 0 && block_count(attempt, SIDE_OUT) > 0;
    return wanted && !pours(attempt) && (has_both || trial->collective == COLL_EXSCAN);
}

/* Describing them to colld */

static void describe_blocks(struct attempt *attempt, enum side side) {
    struct side_arguments *arguments = &attempt->arguments.sides[side];
    int count = block_count(attempt, side);
    arguments->counts = calloc(count, sizeof *arguments->counts);
    arguments->displacements = calloc(count, sizeof *arguments->displacements);
    arguments->types = calloc(count, sizeof *arguments->types);
    for (int index = 0; index < count; index++) {
        struct model_block block = block_at(attempt, side, index);
        size_t unit = attempt->trial.collective == COLL_ALLTOALLW ? 1 : type_bytes(block.type);
        arguments->counts[index] = block.elements;
        arguments->displacements[index] = (attempt->blocks[side][index] - arguments->data) / unit;
        arguments->types[index] = block.type;
    }
}

/* Arrays that colld must ignore are left NULL. */
static void describe_side(struct attempt *attempt, enum side side) {
    enum collective collective = attempt->trial.collective;
    bool ignored = side == SIDE_IN && attempt->in_place && model_is_per_rank(collective, SIDE_OUT);
    attempt->arguments.sides[side].count = block_at(attempt, side, 0).elements;
    if (model_has_counts(collective) && model_is_per_rank(collective, side) && !ignored &&
        block_count(attempt, side) > 0)
        describe_blocks(attempt, side);
}

static colld_op make_operation(const struct trial *trial) {
    colld_op op = trial->op;
    size_t bytes = trial->operand_elements * type_bytes(trial->type);
    if (user_op_function(op))
        assert_ok(colld_op_create(user_op_function(op), (void *)bytes,
                                  trial->operand_elements > 1 ? bytes : 0, op == USER_LONG_SUM,
                                  &op));
    return op;
}

static void call(struct attempt *attempt, colld_group *group, colld_request **request) {
    const struct call_arguments *arguments = &attempt->arguments;
    const struct side_arguments *sides = arguments->sides;
    if (trial_spreads(&attempt->trial, attempt->rank))
        assert_ok(colld_spread(group, sides[SIDE_IN].data, sides[SIDE_OUT].data,
                               sides[SIDE_IN].count, arguments->type, arguments->root, request));
    else
        assert_ok(collective_call(attempt->trial.collective,
                                  pours(attempt) ? colld_pouring(group) : group, arguments,
                                  request));
}

void attempt_init(struct attempt *attempt, colld_group *group, struct trial trial) {
    trial = with_defaults(trial, colld_size(group));
    *attempt = (struct attempt){.trial = trial, .group = group, .rank = colld_rank(group)};
    struct call_arguments *arguments = &attempt->arguments;
    *arguments = (struct call_arguments){trial.type, make_operation(&trial), .root = trial.root};
    attempt->in_place = is_in_place(attempt);
    if (attempt->in_place) {
        lay_out_in_place(attempt);
    } else {
        lay_out(attempt, SIDE_IN);
        lay_out(attempt, SIDE_OUT);
    }
    describe_side(attempt, SIDE_IN);
    describe_side(attempt, SIDE_OUT);
    if (trial.collective == COLL_BCAST && attempt->rank == trial.root &&
        !trial_spreads(&trial, trial.root))
        arguments->sides[SIDE_OUT].data = arguments->sides[SIDE_IN].data;
    if (kind_of_call(attempt) == 'p')
        call(attempt, colld_persistent(group), &attempt->request);
}

void attempt_fini(struct attempt *attempt) {
    assert_ok(colld_request_free(attempt->request));
    if (user_op_function(attempt->trial.op))
        assert_ok(colld_op_free(attempt->arguments.op));
    for (enum side side = 0; side < SIDES; side++) {
        free(attempt->arguments.sides[side].counts);
        free(attempt->arguments.sides[side].displacements);
        free(attempt->arguments.sides[side].types);
        buffer_free(attempt->arenas[side].memory, attempt->arenas[side].shared);
    }
}

/* Running and checking */

static void load_prior_values(struct attempt *attempt) {
    colld_type type = attempt->trial.type;
    for (int index = 0; index < block_count(attempt, SIDE_OUT); index++)
        for (size_t at = 0, end = block_at(attempt, SIDE_OUT, index).bytes; at < end;
             at += type_bytes(type))
            number_write(type, attempt->blocks[SIDE_OUT][index] + at, TRIAL_PRIOR_VALUE);
}

void attempt_load(struct attempt *attempt) {
    if (pours(attempt))
        load_prior_values(attempt);
    for (int index = 0; index < block_count(attempt, SIDE_IN); index++) {
        struct model_block block = block_at(attempt, SIDE_IN, index);
        uint8_t *data = attempt->blocks[SIDE_IN][index];
        uint8_t *content = model_content(&attempt->trial, attempt->rank, SIDE_IN, index);
        memcpy(data, content, block.period_bytes);
        for (size_t filled = block.period_bytes; filled < block.bytes; filled *= 2)
            memcpy(data + filled, data, MIN(filled, block.bytes - filled));
        free(content);
    }
}

void attempt_start(struct attempt *attempt) {
    if (kind_of_call(attempt) == 'p')
        assert_ok(colld_start(attempt->request));
    else
        call(attempt, attempt->group, kind_of_call(attempt) == 'n' ? &attempt->request : NULL);
}

void attempt_wait(struct attempt *attempt) {
    assert_ok(colld_wait(attempt->request));
    if (kind_of_call(attempt) != 'p')
        attempt->request = NULL;
}

/* What one period of a block must hold after the call. The caller frees it. */
static uint8_t *final_content(const struct attempt *attempt, enum side side, int index) {
    colld_type type = attempt->trial.type;
    uint8_t *content = model_content(&attempt->trial, attempt->rank, side, index);
    size_t bytes = pours(attempt) ? block_at(attempt, side, index).period_bytes : 0;
    for (uint8_t *at = content; at < content + bytes; at += type_bytes(type))
        number_write(type, at, side == SIDE_IN ? 0 : TRIAL_PRIOR_VALUE + number_read(type, at));
    return content;
}

/* Returns false and says where, if the block differs from the model. */
static bool block_is_right(const struct attempt *attempt, enum side side, int index, FILE *report) {
    struct model_block block = block_at(attempt, side, index);
    const uint8_t *data = attempt->blocks[side][index];
    uint8_t *content = final_content(attempt, side, index);
    size_t period = block.period_bytes;
    bool right = memcmp(data, content, period) == 0 &&
                 memcmp(data + period, data, block.bytes - period) == 0;
    for (size_t at = 0; !right && report && at < block.bytes; at++) {
        if (data[at] == content[at % period])
            continue;
        fprintf(report, "Rank %d, %s block %d: byte %zu of %zu is %#x, not %#x.\n", attempt->rank,
                side == SIDE_IN ? "input" : "output", index, at, block.bytes, data[at],
                content[at % period]);
        break;
    }
    free(content);
    return right;
}

static bool side_is_right(const struct attempt *attempt, enum side side, FILE *report) {
    for (int index = 0; index < block_count(attempt, side); index++)
        if (!block_is_right(attempt, side, index, report))
            return false;
    return true;
}

bool attempt_has_result(const struct attempt *attempt) {
    return side_is_right(attempt, SIDE_OUT, NULL);
}

uint64_t attempt_digest(const struct attempt *attempt) {
    uint64_t digest = 0;
    for (int index = 0; index < block_count(attempt, SIDE_OUT); index++) {
        size_t bytes = block_at(attempt, SIDE_OUT, index).bytes;
        for (size_t at = 0; at < bytes; at++)
            digest = hash_step(digest, attempt->blocks[SIDE_OUT][index][at]);
    }
    return digest;
}

static bool keeps_input(const struct attempt *attempt) {
    enum collective collective = attempt->trial.collective;
    return !attempt->in_place || block_count(attempt, SIDE_OUT) == 0 ||
           collective == COLL_SCATTER || collective == COLL_SCATTERV;
}

static void check_guards(const struct attempt *attempt, enum side side) {
    const struct arena *arena = &attempt->arenas[side];
    if (!arena->memory || (arena->memory[0] == GUARD &&
                           memcmp(arena->memory, arena->memory + 1, arena->bytes - 1) == 0))
        return;
    size_t at = 0;
    while (arena->memory[at] == GUARD)
        at++;
    fail_msg("Rank %d: a guard of the %s was written, %zd bytes from the buffer's cache line",
             attempt->rank, side == SIDE_IN ? "input" : "output", (ssize_t)at - GUARD_BYTES);
}

void attempt_check_untouched(const struct attempt *attempt) {
    check_guards(attempt, SIDE_IN);
    check_guards(attempt, SIDE_OUT);
}

void attempt_check(struct attempt *attempt) {
    if (!attempt->trial.inexact || attempt->trial.ranks <= 2)
        assert_true(side_is_right(attempt, SIDE_OUT, stderr));
    if (keeps_input(attempt))
        assert_true(side_is_right(attempt, SIDE_IN, stderr));
    for (enum side side = 0; side < SIDES; side++)
        for (int index = 0; index < block_count(attempt, side); index++)
            memset(attempt->blocks[side][index], GUARD, block_at(attempt, side, index).bytes);
    attempt_check_untouched(attempt);
}
