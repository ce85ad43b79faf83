/* An array of sets of small numbers. */
#pragma once

#include "colls/plan/array.h"
#include "proto/base.h"

struct bitsets {
    size_t words_per_set;
    uint64_t *words; /* The caller frees them. NULL: out of memory. */
};

/* `count` empty sets of numbers below `limit`. */
static inline struct bitsets bitsets_create(size_t count, size_t limit) {
    size_t words_per_set = divide_up(limit, 64);
    return (struct bitsets){words_per_set, array_create(count * words_per_set, sizeof(uint64_t))};
}

static inline uint64_t *bitsets_at(struct bitsets sets, int set) {
    return &sets.words[set * sets.words_per_set];
}

static inline void bitsets_add(struct bitsets sets, int set, int number) {
    bitsets_at(sets, set)[number / 64] |= UINT64_C(1) << number % 64;
}

static inline bool bitsets_has(struct bitsets sets, int set, int number) {
    return bitsets_at(sets, set)[number / 64] >> number % 64 & 1;
}

static inline void bitsets_merge(struct bitsets sets, int into, int from) {
    for (size_t i = 0; i < sets.words_per_set; i++)
        bitsets_at(sets, into)[i] |= bitsets_at(sets, from)[i];
}
