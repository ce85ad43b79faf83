/* The colld group behind an MPI communicator.
 *
 * Making a group costs as much as hundreds of small calls, so a communicator gets one only when it
 * is used. Ranks may come to that in any order, so each communicator has a name that all its ranks
 * work out alike. */
#pragma once

#include "client/mpi/handle_map.h"
#include "client/mpi/ledger.h"
#include "client/mpi/spares.h"

#include <colld.h>

/* Combining a node's ranks pays for the hop to the daemon, but only from three on. So on a thin
 * communicator, one whose several nodes have fewer on average, small calls are left to MPI. */
enum density { DENSITY_AMPLE, DENSITY_THIN, DENSITY_UNKNOWN };

struct communicator {
    colld_group *group; /* Or NULL. */
    enum density density;
    int rank;
    int size;
    _Atomic(MPI_Comm) handle; /* For errors. It is the world's once the program has freed it. */
    _Atomic long references;  /* The program's, and one for each request. */
    struct spare *spare;      /* Set if the group will serve a later communicator. */
    colld_status failure;     /* If this rank could not make the group, and had to go on. */

    /* The rest is the same on all its ranks. */
    uint64_t name;
    uint64_t birth_order; /* How many came before it, among its siblings and its ancestors'. */
    uint64_t children;
    uint64_t persistent_requests;
    unsigned probation; /* The calls that MPI is still to get. */
    bool lacks_group;   /* For good. */
};

/* NULL unless every rank has joined colld. */
extern colld_group *world;

extern struct handle_map communicators;

/* Takes over the joined group. */
void communicators_open(colld_group *joined);
void communicators_close(void);

struct communicator *communicator_find_dying(MPI_Comm handle);

/* NULL if its collectives all go to MPI. */
static inline struct communicator *communicator_find(MPI_Comm handle) {
    struct communicator *found = handle_map_get(&communicators, (uintptr_t)handle);
    return found ? found : communicator_find_dying(handle);
}

/* All ranks of the parent call these, in the order of its collectives. `handle` may be
 * MPI_COMM_NULL, and `parent_handle` is MPI_COMM_NULL if only the child's ranks took part. */
void communicator_add(MPI_Comm parent_handle, MPI_Comm handle);
void communicator_add_unfinished_copy(MPI_Comm parent_handle, MPI_Comm handle);

/* Calls `destructor`, which is MPI's, and returns its code. */
int communicator_remove(MPI_Comm *handle, int (*destructor)(MPI_Comm *));

/* Whether a call of this size is worth offloading. A persistent one is spared probation. */
enum route communicator_weigh(struct communicator *communicator, size_t bytes, bool is_persistent);

/* For a call on a communicator that has no group. Makes one if the result is OFFLOADED, or sets
 * `status` to why it could not. */
enum route communicator_enlist(struct communicator *communicator, bool may_block,
                               colld_status *status);

/* Ranks may start persistent requests in any order, so each needs a group of its own. */
colld_status communicator_make_private_group(struct communicator *communicator,
                                             colld_group **group);

void communicator_release(struct communicator *communicator);
