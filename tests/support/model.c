#include "tests/support/model.h"

#include "tests/support/arithmetic.h"
#include "tests/support/dice.h"
#include "tests/support/inputs.h"

enum who { NO_RANK, EVERY_RANK, THE_ROOT, ALL_BUT_ROOT, ALL_BUT_FIRST };
enum combines { COPIES, FOLDS_ALL, FOLDS_THROUGH_OWN, FOLDS_BEFORE_OWN };

/* Where a buffer has a block for each rank, input block j goes to rank j, and output block i comes
 * from rank i. */
static const struct meaning {
    enum who holders[SIDES];
    bool per_rank[SIDES];
    bool has_counts;
    enum combines combines;
} meanings[COLLECTIVES] = {
    // clang-format off
    [COLL_BARRIER]              = {{NO_RANK,    NO_RANK},       {false, false}, false, COPIES},
    [COLL_BCAST]                = {{THE_ROOT,   ALL_BUT_ROOT},  {false, false}, false, COPIES},
    [COLL_GATHER]               = {{EVERY_RANK, THE_ROOT},      {false, true},  false, COPIES},
    [COLL_GATHERV]              = {{EVERY_RANK, THE_ROOT},      {false, true},  true,  COPIES},
    [COLL_SCATTER]              = {{THE_ROOT,   EVERY_RANK},    {true,  false}, false, COPIES},
    [COLL_SCATTERV]             = {{THE_ROOT,   EVERY_RANK},    {true,  false}, true,  COPIES},
    [COLL_ALLGATHER]            = {{EVERY_RANK, EVERY_RANK},    {false, true},  false, COPIES},
    [COLL_ALLGATHERV]           = {{EVERY_RANK, EVERY_RANK},    {false, true},  true,  COPIES},
    [COLL_ALLTOALL]             = {{EVERY_RANK, EVERY_RANK},    {true,  true},  false, COPIES},
    [COLL_ALLTOALLV]            = {{EVERY_RANK, EVERY_RANK},    {true,  true},  true,  COPIES},
    [COLL_ALLTOALLW]            = {{EVERY_RANK, EVERY_RANK},    {true,  true},  true,  COPIES},
    [COLL_REDUCE]               = {{EVERY_RANK, THE_ROOT},      {false, false}, false, FOLDS_ALL},
    [COLL_ALLREDUCE]            = {{EVERY_RANK, EVERY_RANK},    {false, false}, false, FOLDS_ALL},
    [COLL_REDUCE_SCATTER]       = {{EVERY_RANK, EVERY_RANK},    {true,  false}, true,  FOLDS_ALL},
    [COLL_REDUCE_SCATTER_BLOCK] = {{EVERY_RANK, EVERY_RANK},    {true,  false}, false, FOLDS_ALL},
    [COLL_SCAN]                 = {{EVERY_RANK, EVERY_RANK},    {false, false}, false, FOLDS_THROUGH_OWN},
    [COLL_EXSCAN]               = {{EVERY_RANK, ALL_BUT_FIRST}, {false, false}, false, FOLDS_BEFORE_OWN},
    // clang-format on
};

bool model_reduces(enum collective collective) {
    return meanings[collective].combines != COPIES;
}

bool model_has_root(enum collective collective) {
    const enum who *holders = meanings[collective].holders;
    return holders[SIDE_IN] == THE_ROOT || holders[SIDE_OUT] == THE_ROOT;
}

bool model_has_counts(enum collective collective) {
    return meanings[collective].has_counts;
}

bool model_is_per_rank(enum collective collective, enum side side) {
    return meanings[collective].per_rank[side];
}

int model_block_count(const struct trial *trial, int rank, enum side side) {
    const bool holds[] = {[EVERY_RANK] = true,
                          [THE_ROOT] = rank == trial->root,
                          [ALL_BUT_ROOT] = rank != trial->root || trial_spreads(trial, rank),
                          [ALL_BUT_FIRST] = rank != 0};
    if (!holds[meanings[trial->collective].holders[side]])
        return 0;
    return model_is_per_rank(trial->collective, side) ? trial->ranks : 1;
}

/* The input block that a block is, or is a copy of. */
struct origin {
    int rank;
    int block;
};

static struct origin origin_of(const struct trial *trial, int rank, enum side side, int index) {
    if (side == SIDE_IN)
        return (struct origin){rank, index};
    const bool *per_rank = meanings[trial->collective].per_rank;
    return (struct origin){per_rank[SIDE_OUT] ? index : trial->root, per_rank[SIDE_IN] ? rank : 0};
}

/* Blocks that must be the same size get the same dice. */
static struct dice dice_for_size(const struct trial *trial, struct origin origin) {
    int first = model_reduces(trial->collective) ? 0 : origin.rank;
    int second = origin.block;
    if (trial->in_place != IN_PLACE_NOWHERE)
        return dice_for(trial->layout_seed, MIN(first, second), MAX(first, second));
    return dice_for(trial->layout_seed, first, second);
}

static size_t draw_operands(const struct trial *trial, struct dice *dice) {
    if (!model_has_counts(trial->collective) || trial->full_blocks || dice_one_in(dice, 3))
        return trial->count;
    return dice_one_in(dice, 3) ? 0 : dice_roll(dice, trial->count + 1);
}

struct model_block model_block(const struct trial *trial, int rank, enum side side, int index) {
    struct dice dice = dice_for_size(trial, origin_of(trial, rank, side, index));
    colld_type type = trial->type;
    if (trial->collective == COLL_ALLTOALLW && !trial->full_blocks) {
        colld_type other = COLLD_BYTE + dice_roll(&dice, TYPE_END - COLLD_BYTE);
        type = type_bytes(other) <= type_bytes(type) ? other : type;
    }
    size_t operands = draw_operands(trial, &dice);
    size_t operand_bytes = trial->operand_elements * type_bytes(type);
    return (struct model_block){type, operands * trial->operand_elements, operands * operand_bytes,
                                MIN(operands, trial->period) * operand_bytes};
}

static int operand_count(const struct trial *trial, int rank) {
    enum combines combines = meanings[trial->collective].combines;
    return combines == FOLDS_ALL ? trial->ranks : rank + (combines == FOLDS_THROUGH_OWN);
}

/* `inputs` holds `count` arrays of `bytes`, and may be overwritten. */
static void fold(const struct trial *trial, uint8_t *inputs, size_t count, size_t bytes,
                 uint8_t *result) {
    size_t operand_bytes = trial->operand_elements * type_bytes(trial->type);
    colld_reduce_fn *function = user_op_function(trial->op);
    if (function) {
        for (size_t i = 1; i < count; i++)
            function(inputs + (i - 1) * bytes, inputs + i * bytes, bytes / operand_bytes,
                     (void *)operand_bytes);
        memcpy(result, inputs + (count - 1) * bytes, bytes);
        return;
    }
    for (size_t at = 0; at < bytes; at += operand_bytes)
        arithmetic_fold(trial->type, trial->op, (struct column){inputs + at, bytes, count},
                        result + at);
}

uint8_t *model_content(const struct trial *trial, int rank, enum side side, int index) {
    struct origin origin = origin_of(trial, rank, side, index);
    size_t bytes = model_block(trial, rank, side, index).period_bytes;
    uint8_t *content = malloc(bytes + 1);
    if (side == SIDE_IN || !model_reduces(trial->collective)) {
        inputs_write(trial, origin.rank, origin.block, content, bytes);
        return content;
    }
    int count = operand_count(trial, rank);
    uint8_t *inputs = malloc(count * bytes + 1);
    for (int source = 0; source < count; source++)
        inputs_write(trial, source, origin.block, inputs + source * bytes, bytes);
    fold(trial, inputs, count, bytes, content);
    free(inputs);
    return content;
}
