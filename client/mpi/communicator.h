/* The colld group behind an MPI communicator. */
#pragma once

#include "client/mpi/ledger.h"

#include <colld.h>
#include <mpi.h>

struct communicator {
    MPI_Comm handle;
    colld_group *group;
    int rank;
    int size;
};

/* Its group is NULL unless every rank has joined colld. */
extern struct communicator world;

/* Sets `found` if the result is OFFLOADED. */
static inline enum route communicator_find(MPI_Comm handle, const struct communicator **found) {
    if (!world.group)
        return NOT_JOINED;
    if (handle != MPI_COMM_WORLD)
        return OTHER_COMMUNICATOR;
    *found = &world;
    return OFFLOADED;
}
