#include "tests/support/inputs.h"

#include "tests/support/dice.h"
#include "tests/support/model.h"
#include "tests/support/numbers.h"

#include <math.h>

#define LARGEST_FLOAT16 65504.0L

static void write_noise(struct dice *dice, uint8_t *to, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t bits = dice_bits(dice);
        memcpy(to + at, &bits, MIN(sizeof bits, bytes - at));
    }
}

static void write_integer(const struct trial *trial, struct dice *dice, uint8_t *to) {
    uint64_t bits = trial->type == COLLD_BOOL ? 1 : dice_bits(dice);
    if (trial->op == COLLD_PRODUCT)
        bits |= 1; /* Even factors would soon make every product 0. */
    if (trial->op >= COLLD_LOGICAL_AND && trial->op <= COLLD_LOGICAL_XOR && dice_one_in(dice, 3))
        bits = 0;
    memcpy(to, &bits, type_bytes(trial->type));
}

static long double draw_real(const struct trial *trial, struct dice *dice) {
    static const long double factors[] = {-2, -1, -0.5, 0.5, 1, 2, 3};
    static const long double rare[] = {NAN, INFINITY, -INFINITY, -0.0};
    if (trial->inexact)
        return ldexpl((int64_t)dice_bits(dice), -63) * LARGEST_FLOAT16;
    if (trial->op == COLLD_MINLOC || trial->op == COLLD_MAXLOC)
        return (long double)dice_roll(dice, 5) - 2; /* So that ties are common. */
    if (dice_one_in(dice, 100))
        return DICE_PICK(dice, rare);
    if (trial->op == COLLD_PRODUCT)
        return DICE_PICK(dice, factors);
    return (long double)dice_roll(dice, 2001) - 1000;
}

static void write_other(const struct trial *trial, struct dice *dice, uint8_t *to) {
    /* No product of these has a zero part, whose sign would depend on the order. */
    static const long double complex_factors[][2] = {{2, 1}, {-1, 2}, {-4, -2}, {0.5, -1}};
    struct layout layout = layout_of(trial->type);
    const long double *factor = DICE_PICK(dice, complex_factors);
    bool is_factor = layout.parts == 2 && trial->op == COLLD_PRODUCT && !trial->inexact;
    for (size_t part = 0; part < layout.parts; part++)
        number_write(layout.scalar, to + part * type_bytes(layout.scalar),
                     is_factor ? factor[part] : draw_real(trial, dice));
    if (layout.index_offset)
        write_noise(dice, to + layout.index_offset, sizeof(int32_t));
}

void inputs_write(const struct trial *trial, int rank, int block, uint8_t *to, size_t bytes) {
    struct dice dice = dice_for(trial->seed, (uint64_t)rank, (uint64_t)block);
    if ((!model_reduces(trial->collective) && !trial->pours) || user_op_function(trial->op)) {
        write_noise(&dice, to, bytes);
        return;
    }
    memset(to, 0, bytes);
    for (size_t at = 0; at < bytes; at += type_bytes(trial->type)) {
        if (trial->values)
            number_write(trial->type, to + at, trial->values[rank]);
        else
            (scalar_is_float(trial->type) ? write_other : write_integer)(trial, &dice, to + at);
    }
}
