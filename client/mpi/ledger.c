#include "client/mpi/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const collective_names[COLLECTIVES] = {
    [BARRIER] = "barrier",
    [BCAST] = "bcast",
    [REDUCE] = "reduce",
    [ALLREDUCE] = "allreduce",
    [GATHER] = "gather",
    [GATHERV] = "gatherv",
    [SCATTER] = "scatter",
    [SCATTERV] = "scatterv",
    [ALLGATHER] = "allgather",
    [ALLGATHERV] = "allgatherv",
    [ALLTOALL] = "alltoall",
    [ALLTOALLV] = "alltoallv",
    [ALLTOALLW] = "alltoallw",
    [REDUCE_SCATTER] = "reduce_scatter",
    [REDUCE_SCATTER_BLOCK] = "reduce_scatter_block",
    [SCAN] = "scan",
    [EXSCAN] = "exscan",
    [NEIGHBOR_ALLGATHER] = "neighbor_allgather",
    [NEIGHBOR_ALLGATHERV] = "neighbor_allgatherv",
    [NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
    [NEIGHBOR_ALLTOALLV] = "neighbor_alltoallv",
    [NEIGHBOR_ALLTOALLW] = "neighbor_alltoallw",
};

static const char *const reasons[ROUTES] = {
    [OFFLOADED] = "",
    [ALONE] = "the communicator has one rank",
    [NOT_JOINED] = "the job has not joined colld",
    [FOREIGN_COMMUNICATOR] = "it is an intercommunicator, or reaches outside MPI_COMM_WORLD",
    [ON_PROBATION] = "the communicator is one of many, and has had few calls",
    [NO_GROUP] = "some rank could not make the communicator's group",
    [FOREIGN_PAIR] = "the MPI standard does not define the operation for the datatype",
    [TOO_LARGE_TO_FOLD] = "the operands are too large for each rank to combine them itself",
    [TOO_SMALL] = "the call is too small to pay for the hop",
    [DECLINED] = "a rule of the table names mpi",
    [NEIGHBORHOOD] = "colld has no neighborhood collectives",
};

bool ledger_is_strict, ledger_is_counting;
static bool was_opened;
static uint64_t calls[COLLECTIVES][ROUTES];

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0;
}

void ledger_open(void) {
    int set[] = {is_set("COLLD_MPI_STRICT"), is_set("COLLD_MPI_REPORT")};
    REAL(Allreduce)(MPI_IN_PLACE, set, ARRAY_LEN(set), MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    ledger_is_strict = set[0];
    ledger_is_counting = set[1];
    was_opened = true;
}

void ledger_count(enum collective collective, enum route route) {
    __atomic_fetch_add(&calls[collective][route], 1, __ATOMIC_RELAXED);
}

int ledger_fall_back(enum collective collective, MPI_Comm comm, enum route reason) {
    /* A program that uses only sessions never opens the ledger. */
    if (reason != ALONE && (was_opened ? ledger_is_strict : is_set("COLLD_MPI_STRICT"))) {
        fprintf(stderr, "colld: %s would fall back to MPI, which COLLD_MPI_STRICT forbids: %s\n",
                collective_names[collective], reasons[reason]);
        await_stderr();
        REAL(Abort)(was_opened ? MPI_COMM_WORLD : comm, EXIT_FAILURE);
    }
    if (ledger_is_counting)
        ledger_count(collective, reason);
    return FALL_BACK;
}

static void print_report(void) {
    fputs("colld: collective calls, summed over all ranks\n", stderr);
    for (int route = 0; route < ROUTES; route++)
        for (int collective = 0; collective < COLLECTIVES; collective++)
            if (calls[collective][route] > 0)
                fprintf(stderr, "colld: %-20s %10" PRIu64 " %s%s\n", collective_names[collective],
                        calls[collective][route],
                        route == OFFLOADED ? "offloaded" : "left to MPI: ", reasons[route]);
}

void ledger_close(void) {
    if (!ledger_is_counting)
        return;
    int rank;
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    REAL(Allreduce)
    (MPI_IN_PLACE, calls, COLLECTIVES * ROUTES, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        print_report();
}
