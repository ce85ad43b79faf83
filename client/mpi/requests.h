/* Nonblocking and persistent collectives. The handle of each is a persistent request of MPI's that
 * is never started. MPI passes over those in any wait or test, and gives them an empty status,
 * which is also a collective's. So the wait and test calls give MPI whole arrays, and add the rest.
 */
#pragma once

#include "client/mpi/communicator.h"
#include "client/mpi/staging.h"

struct request {
    enum { INACTIVE, RUNNING, FINISHED } state;
    int code; /* Once it has finished. */
    MPI_Request handle;
    colld_request *inner;
    colld_group *private_group; /* Set if it is persistent. */
    struct communicator *communicator;
    struct staging staging;
    struct request *next_unused;
};

extern struct handle_map requests;

/* NULL if the handle is not the layer's. */
static inline struct request *request_find(MPI_Request handle) {
    return handle_map_get(&requests, (uintptr_t)handle);
}

/* Takes over all but the communicator. Without a private group, `inner` is running. */
MPI_Request request_create(struct communicator *communicator, colld_group *private_group,
                           colld_request *inner, struct staging staging);

/* Returns an MPI error code, which it has raised. */
int request_start(struct request *request);

/* These move a running request on to FINISHED. */
void request_test(struct request *request);
void request_wait(struct request *request);
void request_wait_for_any(int count, const MPI_Request *handles); /* It may return early. */

/* Ends a finished request, and sets `handle` to null unless it is persistent. Returns its code,
 * which it has raised if `raises`. */
int request_collect(struct request *request, MPI_Request *handle, bool raises);

/* Waits for it if it is running. */
void request_destroy(struct request *request);

void requests_close(void);
