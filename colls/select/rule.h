/* One rule of a table: the calls that it matches, and what it chooses for them. */
#pragma once

#include "proto/collective.h"

/* What a condition can test. A property is 1 where it holds and 0 where it does not. */
enum trait {
    TRAIT_BYTES,
    TRAIT_RANKS,
    TRAIT_NODES,
    TRAIT_RANKS_PER_NODE,
    TRAIT_RANKS_POWER_OF_TWO,
    TRAIT_NODES_POWER_OF_TWO,
    TRAIT_COMMUTATIVE,
    TRAITS,
    FIRST_PROPERTY = TRAIT_RANKS_POWER_OF_TWO,
};

extern const char *const trait_names[TRAITS];

/* Inclusive at both ends. */
struct interval {
    uint64_t min;
    uint64_t max;
};

static inline bool interval_contains(struct interval interval, uint64_t value) {
    return interval.min <= value && value <= interval.max;
}

/* All the values that a trait can have. */
struct interval trait_domain(enum trait trait);

/* How many collectives a rule covers, from the fewest to the most. */
enum scope { SCOPE_COLLECTIVE, SCOPE_FAMILY, SCOPE_ANY };

/* Who takes part in the algorithm, by the value of `flat`. */
extern const char *const level_names[2];

enum { NO_ALGORITHM = -1, DEFAULT_RADIX = 2, MAX_TABLE_RADIX = UINT8_MAX };

struct rule {
    struct interval conditions[TRAITS];
    enum scope scope;
    enum collective collective; /* Unless the scope is SCOPE_ANY. */
    uint32_t line;

    uint32_t chunk_bytes;         /* 0 leaves it to a later rule. */
    int16_t algorithms[FAMILIES]; /* What the name means in each family that the rule covers. */
    bool names_algorithm;         /* If not, that and the next two are left to a later rule. */
    bool flat;
    uint8_t radix;
};

/* Matches every call and chooses nothing. */
struct rule rule_empty(uint32_t line);

/* Rules in the order in which they are tried. */
struct rules {
    const struct rule *items;
    size_t count;
};

bool rule_covers(const struct rule *rule, enum collective collective);

const char *rule_collective_name(const struct rule *rule);

/* The rest are for the rules of a table, which name an algorithm for at most one family. */
const char *rule_algorithm_name(const struct rule *rule);

/* The rule in normal form, which parses to the same rule. */
struct rule_text {
    char text[512];
};
struct rule_text rule_describe(const struct rule *rule);
