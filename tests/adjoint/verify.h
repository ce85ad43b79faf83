/* Checks the derivatives of a program of calls on its whole state: inputs, outputs and gaps. */
#pragma once

#include "colld_adjoint.h"
#include "tests/support/dice.h"
#include "tests/support/ranks.h"

enum { MOST_RANKS = 6, MOST_KEPT = 128, MOST_ACCESSES = 32 };

/* The tape of an AD tool: records, with the offsets of their buffers in the state. */
struct kept {
    colld_record *record;
    size_t in, out;
    bool is_fence; /* Then `out` is the window. */
    size_t accesses[MOST_ACCESSES];
    size_t access_count;
};

/* One run of a program. */
struct run {
    colld_group *group;
    colld_ad *ad; /* NULL: make plain calls. */
    bool taped;
    colld_type type;
    uint8_t *state;
    struct kept kept[MOST_KEPT];
    size_t kept_count;
};

static inline void *run_at(const struct run *run, size_t index) {
    return run->state + index * (run->type == COLLD_FLOAT32 ? sizeof(float) : sizeof(double));
}

/* The `record` argument of a call. */
static inline colld_record **run_record(const struct run *run, struct kept *kept) {
    return run->taped ? NULL : &kept->record;
}

/* Follows each call that has given a record. */
void run_keep(struct run *run, const struct kept *kept);

struct program {
    void (*run)(struct run *run, const void *context);
    const void *context;
    size_t elements; /* Of this rank's state. */
    colld_op op;     /* COLLD_MIN or COLLD_MAX if it has ties to break. */
};

struct checker {
    struct rank *rank;
    colld_tape *tape;
    colld_ad *ad;
    uint64_t checks;
};

struct checker checker_start(struct rank *rank);
void checker_finish(struct checker *checker);

/* The recorded calls must give the plain ones' values, their tangents must match central
 * differences, and their reverses must be exactly the transpose of their tangents. */
void checker_verify(struct checker *checker, const struct program *program, colld_type type,
                    bool taped);

/* Two nodes that all rows of a test share. Its main function ends with clusters_stop. */
const struct cluster *shared_cluster(void);

/* Runs `body` on 1 to 6 ranks and 1 to 3 nodes. */
void in_each_placement(rank_fn *body);
