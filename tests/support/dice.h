/* Repeatable random numbers, so that ranks with the same seed draw the same without talking. */
#pragma once

#include "proto/base.h"

struct dice {
    uint64_t state;
};

/* A sequence of its own for each seed and pair of numbers. */
static inline struct dice dice_for(uint64_t seed, uint64_t first, uint64_t second) {
    return (struct dice){hash_step(hash_step(hash_step(0, seed), first), second)};
}

static inline uint64_t dice_bits(struct dice *dice) {
    return hash_step(hash_step(hash_step(0, dice->state++), 0), 0);
}

/* From 0 to `sides` - 1. */
static inline uint64_t dice_roll(struct dice *dice, uint64_t sides) {
    return dice_bits(dice) % sides;
}

static inline bool dice_one_in(struct dice *dice, uint64_t sides) {
    return dice_roll(dice, sides) == 0;
}

#define DICE_PICK(dice, array) ((array)[dice_roll(dice, ARRAY_LEN(array))])
