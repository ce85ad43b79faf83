/* A row that runs one trial for many placements, algorithms and collectives. */
#pragma once

#include "tests/support/trial.h"

/* Sets of collectives. */
#define ONLY(name) (UINT64_C(1) << COLL_##name)
#define EVERY_COLLECTIVE ((UINT64_C(1) << COLLECTIVES) - 1)
#define REDUCTIONS                                                                        \
    (ONLY(REDUCE) | ONLY(ALLREDUCE) | ONLY(REDUCE_SCATTER) | ONLY(REDUCE_SCATTER_BLOCK) | \
     ONLY(SCAN) | ONLY(EXSCAN))

#define VALUES(...) ((const long double[]){__VA_ARGS__})

struct scenario {
    const char *name;
    const char *const *placements;
    uint64_t collectives;
    struct trial trial;

    const long double *result;     /* What the model must make of the trial's `values`. */
    const char *const *algorithms; /* Default: the table's choice, then flat ones. */
    bool one_way;                  /* Only as the trial says, not each way. */
    const char *const *daemon_environment;
    rank_fn *before_join;
};

/* A test for RUN_CLUSTER_ROWS. */
void scenario_matches_the_model(void **state);

/* A body for ranks whose context is the scenario. */
void scenario_play(struct rank *rank);
