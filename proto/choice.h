/* The selector's decisions for one group, in the form that its ranks read. */
#pragma once

#include "proto/collective.h"

enum {
    MAX_CHOICE_RANGES = 48, /* Of sizes, for one collective in one group. */
    MAX_ALGORITHMS = 128,
    EDITIONS = 2, /* Of a group's choices: see charter.h. */
};

struct choice {
    uint64_t max_bytes;   /* Applies up to this signature_bytes, inclusive. */
    uint32_t chunk_bytes; /* MIN_CHUNK_BYTES to MAX_CHUNK_BYTES of a rank's larger buffer. */
    uint16_t algorithm;   /* An index into the catalogue, with its needs already met. */
    uint8_t radix;
    uint8_t flat; /* Each rank takes part in the algorithm itself, not through its node. */
};

/* By collective and signature.ordered. Each list ascends and ends with max_bytes == UINT64_MAX. */
struct choices {
    struct choice ranges[COLLECTIVES][2][MAX_CHOICE_RANGES];
};

static inline const struct choice *choices_find(const struct choices *choices,
                                                const struct signature *signature, uint32_t ranks) {
    uint64_t bytes = signature_bytes(signature, ranks);
    const struct choice *choice = choices->ranges[signature->collective][signature->ordered];
    while (bytes > choice->max_bytes)
        choice++;
    return choice;
}

static inline size_t choices_index(const struct choices *choices, const struct choice *choice) {
    return (size_t)((const char *)choice - (const char *)choices) / sizeof *choice;
}

/* How ranks are gathered into the participants of an algorithm. */
enum grouping {
    GROUPING_NODES, /* A node's ranks act as one: the two-level composition. */
    GROUPING_RUNS,  /* So do consecutive ranks on a node, which keeps operands in rank order. */
    GROUPING_RANKS, /* Flat. */
    GROUPINGS
};

static inline enum grouping choice_grouping(const struct choice *choice, enum collective collective,
                                            bool ordered) {
    if (choice->flat)
        return GROUPING_RANKS;
    return ordered || collectives[collective].family == FAMILY_SCAN ? GROUPING_RUNS
                                                                    : GROUPING_NODES;
}
