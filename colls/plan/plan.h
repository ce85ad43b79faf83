/* A frozen plan: one participant's steps in one collective, and the order between them.
 *
 * A plan speaks of blocks, never of bytes, and blocks may be unequal or empty. It works in place,
 * in a work area that every participant has. With P participants, of which this one is r:
 *
 *   family          work blocks   holds its input at the start   holds its result at the end
 *   barrier         1, empty
 *   bcast           any number    all, at the root               all
 *   reduce          any number    all                            all, at the root
 *   allreduce       any number    all                            all
 *   scan            any number    all                            all, if r > 0: exclusive prefix
 *   gather          P             block r                        all, at the root
 *   allgather       P             block r                        all
 *   scatter         P             all, at the root               block r
 *   reduce_scatter  P             all                            block r
 *   alltoall        P             none: see SPACE_OUTGOING       block j came from j
 *
 * Scan and exscan share their plans: each rank adds what its own node knows to that prefix. */
#pragma once

#include "proto/collective.h"

enum space {
    SPACE_WORK,
    SPACE_OUTGOING, /* Alltoall's input, which is never written: block j goes to j. */
    SPACE_SCRATCH,
};

/* Consecutive blocks. Outside scratch, a run may wrap round from the last block to the first. */
struct run {
    enum space space;
    int first;
    int count;
};

/* The block that a scratch block is as large as: work block `index`, or in an alltoall the one that
 * `source` sends to `index`. */
struct block_shape {
    int source;
    int index;
};

enum step_kind {
    STEP_SEND,        /* from -> peer */
    STEP_RECV,        /* peer -> to */
    STEP_RECV_REDUCE, /* peer, combined with `to` -> to */
    STEP_COPY,        /* from -> to */
    STEP_REDUCE,      /* from, combined with `to` -> to */
};

struct step {
    enum step_kind kind;
    int peer;
    int ordinal; /* The n-th send to a peer pairs with the peer's n-th receive from here. */
    struct run from;
    struct run to;
    bool to_is_left; /* In a reduction, whether `to` is the left operand. */

    int prerequisites; /* How many steps must finish before this one may start. */
    int dependent_count;
    const int *dependents;
};

struct plan {
    int work_blocks;
    int step_count;
    struct step *steps;
    int scratch_blocks;
    struct block_shape *scratch_shapes;
    int *first_writer; /* For each work block, the first step that writes it, or step_count. */
    int receive_count;
    int *receives; /* The receiving steps, sorted by peer and ordinal. */

    enum family family;
    int rank;
    int participants;
    int *edges; /* The storage of every step's dependents. */
};

/* Who a plan is for. */
struct team {
    int rank;
    int size;
    int root;
    int radix; /* 2 or more */
};

/* `algorithm` is an index into the catalogue, and its needs must be met. NULL: out of memory. */
struct plan *plan_create(int algorithm, struct team team);
void plan_destroy(struct plan *plan);

/* The index of the step that takes this message, or -1. */
int plan_find_receive(const struct plan *plan, int peer, int ordinal);

/* Whether a work block that `step` reads still holds the input. A call that is not in place then
 * reads it from the input buffer, so the input is never copied into the work area first. Input
 * blocks that are part of the result and that no step writes are the caller's to copy. */
static inline bool plan_reads_input(const struct plan *plan, int step, int block) {
    return step <= plan->first_writer[block];
}

static inline bool step_has_from(const struct step *step) {
    return step->kind != STEP_RECV && step->kind != STEP_RECV_REDUCE;
}

static inline bool step_has_to(const struct step *step) {
    return step->kind != STEP_SEND;
}

static inline bool step_has_peer(const struct step *step) {
    return step->kind != STEP_COPY && step->kind != STEP_REDUCE;
}

static inline bool step_reduces(const struct step *step) {
    return step->kind == STEP_RECV_REDUCE || step->kind == STEP_REDUCE;
}

/* Whether the family's work area has one block for each participant. */
bool family_has_block_per_rank(enum family family);
bool family_has_root(enum family family);

bool plan_has_run(const struct plan *plan, struct run run);

/* The index, within its space, of a run's i-th block. */
static inline int plan_run_block(const struct plan *plan, struct run run, int i) {
    int block = run.first + i;
    bool wraps = run.space != SPACE_SCRATCH && block >= plan->work_blocks;
    return wraps ? block - plan->work_blocks : block;
}

/* Slots number the blocks of all three spaces together, work blocks first. */
static inline int plan_slot_count(const struct plan *plan) {
    return 2 * plan->work_blocks + plan->scratch_blocks;
}

static inline int plan_run_slot(const struct plan *plan, struct run run, int i) {
    return (int)run.space * plan->work_blocks + plan_run_block(plan, run, i);
}

/* The shape of a run's i-th block. Outside an alltoall, its source is 0. */
struct block_shape plan_run_shape(const struct plan *plan, struct run run, int i);

/* Whether two runs, of the same plan or of two participants' plans, agree block by block. */
bool plan_shapes_match(const struct plan *plan, struct run run, const struct plan *other_plan,
                       struct run other);

/* What is wrong with a step, taken alone, or NULL. */
const char *plan_check_step(const struct plan *plan, const struct step *step);
