/* A collective as data, so that one recorded call and one pair of rules serve them all. */
#pragma once

#include "client/adjoint/record.h"

enum collective {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    COLLECTIVES,
};

enum holders { NOBODY, ROOT, NON_ROOTS, ALL };
enum blocks { ONE_BLOCK, EQUAL_BLOCKS, LISTED_BLOCKS };

struct shape {
    const char *function;
    struct {
        enum holders holders;
        enum blocks blocks;
    } sides[SIDES];
    bool reduces;
    enum collective transpose; /* It takes the output's adjoint to the input. */
};

extern const struct shape shapes[COLLECTIVES];

/* A buffer has a count or arrays. With types, the displacements are in bytes. */
struct layout {
    size_t count;
    const size_t *counts;
    const size_t *displacements;
    const colld_type *types;
};

struct call {
    enum collective collective;
    colld_type type;
    colld_op op;
    int root;
    struct layout sides[SIDES];
};

static inline bool call_holds(const struct call *call, enum side side, int rank) {
    enum holders holders = shapes[call->collective].sides[side].holders;
    return holders == ALL || holders == (rank == call->root ? ROOT : NON_ROOTS);
}

/* Makes the plain call. */
colld_status call_run(colld_group *group, const struct call *call, const void *in, void *out,
                      colld_request **request);
