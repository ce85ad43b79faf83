/* Sets of calls, described by a range of values for each trait. */
#pragma once

#include "proto/choice.h"

/* What a condition can test. A property is 1 where it holds and 0 where it does not. */
enum trait {
    TRAIT_BYTES,
    TRAIT_BLOCK_BYTES,
    TRAIT_TOTAL_BYTES,
    TRAIT_RANKS,
    TRAIT_NODES,
    TRAIT_RANKS_PER_NODE,
    TRAIT_RANKS_POWER_OF_TWO,
    TRAIT_NODES_POWER_OF_TWO,
    TRAIT_BALANCED,
    TRAIT_CONSECUTIVE,
    TRAIT_COMMUTATIVE,
    TRAIT_IN_PLACE,
    TRAITS,
    FIRST_COUNT = TRAIT_RANKS, /* Those before it are sizes. */
    FIRST_PROPERTY = TRAIT_RANKS_POWER_OF_TWO,
};

extern const char *const trait_names[TRAITS];

/* Far above any real size, and safe to step past or to report in JSON. */
#define LARGEST_NUMBER (UINT64_C(1) << 62)

/* Inclusive at both ends. */
struct interval {
    uint64_t min;
    uint64_t max;
};

static inline bool interval_contains(struct interval interval, uint64_t value) {
    return interval.min <= value && value <= interval.max;
}

static inline bool interval_is_empty(struct interval interval) {
    return interval.min > interval.max;
}

static inline struct interval interval_meet(struct interval a, struct interval b) {
    return (struct interval){MAX(a.min, b.min), MIN(a.max, b.max)};
}

/* All the values that a trait can have. */
struct interval trait_domain(enum trait trait);

/* Its calls all count as 0 bytes. */
static inline bool collective_is_sizeless(enum collective collective) {
    return collective == COLL_BARRIER || collectives[collective].sizes == SIZES_PRIVATE;
}

struct group_shape {
    uint32_t participants[GROUPINGS]; /* Nodes, runs of consecutive ranks, and ranks. */
    uint32_t ranks_per_node;          /* On the fullest node. */
};

struct region {
    struct interval of[TRAITS];
};

struct region region_of_all_calls(void);

/* Returns false if that leaves the trait no value. */
bool region_narrow(struct region *region, enum trait trait, uint64_t min, uint64_t max);

bool region_fits_group(const struct region *region, const struct group_shape *shape);

/* What the three conditions on size together allow of `bytes`, in a group of `ranks`. */
struct interval region_bytes(const struct region *region, enum collective collective,
                             uint32_t ranks);

/* Traits depend on each other, so a region may hold no call although no range in it is empty. This
 * is false only where that is certain. */
bool region_is_possible(const struct region *region, enum collective collective);

/* Takes regions away from another. It can take exponential time, and so counts its steps. */
struct subtraction {
    enum collective collective;
    const struct region *const *taken;
    size_t taken_count;
    bool (*visit)(const struct region *piece, void *context); /* Returns whether to go on. */
    void *context;
    uint64_t steps_left;
};

/* Visits disjoint, possible pieces that make up what is left of `region`. Returns false if the
 * visitor stopped it, or the steps ran out. With no visitor, the first piece stops it. */
bool region_subtract(const struct region *region, struct subtraction *subtraction);
