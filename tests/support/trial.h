/* A trial describes one collective call, the same on all ranks. Running it checks the output
 * against the model, that the input is unchanged or poured out, and that no byte round or between
 * blocks was written. */
#pragma once

#include "proto/collective.h"
#include "tests/support/ranks.h"
#include "tests/support/user_ops.h"

enum in_place { IN_PLACE_NOWHERE, IN_PLACE_EVERYWHERE, IN_PLACE_ON_EVEN_RANKS, IN_PLACE_KINDS };

/* A field left 0 takes the default that its comment gives. */
struct trial {
    enum collective collective;
    colld_type type;         /* COLLD_INT32. An alltoallw mixes in smaller types. */
    colld_op op;             /* COLLD_SUM. May be from user_ops.h. */
    int root;                /* Modulo the number of ranks. */
    size_t operand_elements; /* 1. For a user's operation. */
    size_t count;            /* Operands in a block. Blocks that may differ have up to this many. */
    enum in_place in_place;
    bool full_blocks; /* No block has fewer than `count`. */
    bool misaligned;

    /* Inputs are random, and such that the order of operands cannot change a result, unless: */
    bool inexact;              /* Sums round, so the model can judge only those of two operands. */
    const long double *values; /* All of rank r's elements hold values[r]. */
    uint64_t seed;
    size_t period; /* 251. A block repeats after so many operands, which makes large ones cheap. */

    /* Strings with a letter for each rank, repeated as needed. */
    const char *shared_inputs;  /* "n". y: the buffer is from colld_alloc. */
    const char *shared_outputs; /* "n" */
    const char *calls;          /* "b". b: blocking, n: nonblocking, p: persistent. */
    /* NULL. y: the rank pours, never in place. s: the same, and with colld_spread in a bcast. */
    const char *pours;

    /* Filled in when it runs. */
    int ranks;
    uint64_t layout_seed; /* The seed of the first round. */
};

/* Starts the trials in order, then waits for them all. Repeats that on the same buffers and
 * persistent requests, with new inputs, for `rounds` in all. */
void trials_run(const struct rank *rank, colld_group *group, const struct trial *trials,
                size_t count, int rounds);

/* Once, on the world. */
void trial_run(const struct rank *rank, struct trial trial);

/* In place and not, with each kind of memory and of call, and mixtures of them. */
void trial_run_each_way(const struct rank *rank, struct trial trial);

/* The same ways, one by one. */
enum { TRIAL_WAYS = 8 };
struct trial trial_in_way(struct trial trial, size_t way);

struct trial_text {
    char text[256];
};
struct trial_text trial_describe(const struct trial *trial);

static inline char letter_for_rank(const char *letters, int rank) {
    return letters[(size_t)rank % strlen(letters)];
}

static inline char trial_pouring(const struct trial *trial, int rank) {
    return letter_for_rank(trial->pours ? trial->pours : "n", rank);
}

static inline bool trial_spreads(const struct trial *trial, int rank) {
    return trial->collective == COLL_BCAST && trial_pouring(trial, rank) == 's';
}

/* What each element of an output holds before it is poured into. */
enum { TRIAL_PRIOR_VALUE = 7 };
