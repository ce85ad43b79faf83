#include "client/mpi/ledger.h"

#include <inttypes.h>
#include <mpi.h>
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
    [NOT_JOINED] = "the job has not joined colld",
    [OTHER_COMMUNICATOR] = "the communicator is not MPI_COMM_WORLD",
    [FOREIGN_OPERATION] = "the operation is user-defined",
    [FOREIGN_TYPE] = "the datatype is derived, or not one that colld reduces",
    [FOREIGN_PAIR] = "the MPI standard does not define the operation for the datatype",
    [NEIGHBORHOOD] = "colld has no neighborhood collectives",
};

bool ledger_is_counting;
static bool strict;
static uint64_t calls[COLLECTIVES][ROUTES];

static bool is_set_on_any_rank(const char *variable) {
    const char *value = getenv(variable);
    int set = value && *value && strcmp(value, "0") != 0;
    PMPI_Allreduce(MPI_IN_PLACE, &set, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return set;
}

void ledger_open(void) {
    strict = is_set_on_any_rank("COLLD_MPI_STRICT");
    ledger_is_counting = is_set_on_any_rank("COLLD_MPI_REPORT");
}

void ledger_count(enum collective collective, enum route route) {
    __atomic_fetch_add(&calls[collective][route], 1, __ATOMIC_RELAXED);
}

int ledger_fall_back(enum collective collective, enum route reason) {
    if (strict) {
        fprintf(stderr, "colld: %s would fall back to MPI, which COLLD_MPI_STRICT forbids: %s\n",
                collective_names[collective], reasons[reason]);
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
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
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Allreduce(MPI_IN_PLACE, calls, COLLECTIVES * ROUTES, MPI_UINT64_T, MPI_SUM,
                   MPI_COMM_WORLD);
    if (rank == 0)
        print_report();
}
