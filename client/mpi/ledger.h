/* Which calls went to colld, and which fell back to MPI and why: COLLD_MPI_REPORT counts them, and
 * COLLD_MPI_STRICT forbids the latter. */
#pragma once

#include "client/mpi/entry.h"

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
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLGATHERV,
    NEIGHBOR_ALLTOALL,
    NEIGHBOR_ALLTOALLV,
    NEIGHBOR_ALLTOALLW,
    COLLECTIVES
};

/* Each reason to fall back rests on something that MPI requires to be the same on all ranks. */
enum route {
    OFFLOADED,
    ALONE, /* MPI gets the call, but it is no fallback: there is nothing to send. */
    NOT_JOINED,
    FOREIGN_COMMUNICATOR,
    ON_PROBATION,
    NO_GROUP,
    FOREIGN_PAIR,
    TOO_LARGE_TO_FOLD,
    TOO_SMALL,
    DECLINED,
    NEIGHBORHOOD,
    ROUTES
};

/* Collective over the world. A setting that any rank has applies to all. */
void ledger_open(void);
void ledger_close(void);

extern bool ledger_is_strict, ledger_is_counting;
void ledger_count(enum collective collective, enum route route);

static inline void ledger_offload(enum collective collective) {
    if (ledger_is_counting)
        ledger_count(collective, OFFLOADED);
}

/* Returns FALL_BACK, unless strict mode aborts the job. */
int ledger_fall_back(enum collective collective, MPI_Comm comm, enum route reason);
