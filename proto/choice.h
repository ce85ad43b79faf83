/* The selector's decisions for one group, in the form that its ranks read. */
#pragma once

#include "proto/collective.h"

enum {
    MAX_CHOICE_RANGES = 48, /* Of sizes, for one collective in one group. */
    MAX_ALGORITHMS = 128,
    EDITIONS = 2, /* Of a group's choices: see charter.h. */
};

/* How a node's own ranks combine their data. */
enum local_method {
    LOCAL_AUTO,   /* By the size, and by how crowded the node is. */
    LOCAL_DIRECT, /* Each copies its whole input into its entry, if it fits. */
    LOCAL_SLICED, /* Through the slots, chunk by chunk. */
    LOCAL_METHODS
};

struct choice {
    uint64_t max_bytes;   /* Applies up to this signature_bytes, inclusive. */
    uint32_t chunk_bytes; /* MIN_CHUNK_BYTES to MAX_CHUNK_BYTES of a rank's larger buffer. */
    uint8_t algorithm;    /* An index into the catalogue, with its needs already met. */
    uint8_t radix;
    uint8_t local;
    bool flat : 1;     /* Each rank takes part in the algorithm itself, not through its node. */
    bool declined : 1; /* A job that can fall back on MPI is to do so. */
};

/* By collective and signature.ordered. Each list ascends and ends with max_bytes == UINT64_MAX. */
struct choices {
    bool declines;                      /* Any call at all. */
    bool differs_in_place[COLLECTIVES]; /* Only these have `in_place_ranges`. */
    struct choice ranges[COLLECTIVES][2][MAX_CHOICE_RANGES];
    struct choice in_place_ranges[COLLECTIVES][2][MAX_CHOICE_RANGES];
};

enum { CHOICE_INDEXES = 2 * COLLECTIVES * 2 * MAX_CHOICE_RANGES + 2 };
_Static_assert(CHOICE_INDEXES * sizeof(struct choice) >= sizeof(struct choices),
               "see choices_index");

static inline const struct choice *choices_list(const struct choices *choices,
                                                enum collective collective, bool ordered,
                                                bool in_place) {
    in_place = in_place && choices->differs_in_place[collective];
    return (in_place ? choices->in_place_ranges : choices->ranges)[collective][ordered];
}

static inline const struct choice *choices_find(const struct choices *choices,
                                                const struct signature *signature, uint32_t ranks) {
    uint64_t bytes = signature_bytes(signature, ranks);
    const struct choice *choice =
        choices_list(choices, signature->collective, signature->ordered, signature->in_place);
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
