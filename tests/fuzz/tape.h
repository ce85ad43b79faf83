/* A fuzzer's input, read as a series of decisions. Past its end every decision is 0. Fuzzers make 0
 * the honest choice, so that even a short input gets deep. */
#pragma once

#include "proto/base.h"

struct tape {
    const uint8_t *data;
    size_t bytes;
};

uint8_t tape_byte(struct tape *tape);

/* `limit` is from 1 to 256. */
uint32_t tape_below(struct tape *tape, size_t limit);

/* Most often 0 or small, or else near a power of two, or else anything. */
uint64_t tape_number(struct tape *tape);

/* Returns how many of the bytes came from the tape. The others are left alone. */
size_t tape_read(struct tape *tape, void *to, size_t bytes);

/* Overwrites one aligned field of 1, 4 or 8 bytes with a number, if there is room. */
void tape_scribble(struct tape *tape, void *memory, size_t bytes);

/* Now and then scribbles on a message, or changes its length. Returns the length. */
size_t tape_damage(struct tape *tape, void *message, size_t bytes, size_t capacity);

/* Takes the steps that the tape picks, until it ends. */
typedef void tape_step(struct tape *tape);
void tape_play(struct tape *tape, tape_step *const *steps, size_t count);
