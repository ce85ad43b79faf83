/* Nonblocking collectives as generalised requests. MPI cannot poll those, so the wait and test
 * calls first settle them here: a settled request is one that MPI knows to be complete. */
#pragma once

#include "client/mpi/parcel.h"

#include <colld.h>

/* Takes over `started` and `staging`. Returns an MPI error code. */
int requests_adopt(colld_request *started, struct staging staging, MPI_Request *handle);

/* In all of these, handles that are not ours are passed over. */

/* Settles those that have finished, and returns how many have not. */
int requests_poll(int count, const MPI_Request *handles);

bool requests_is_running(MPI_Request handle);
void requests_wait(MPI_Request handle);

/* Settles one. It may return early, having settled none. */
void requests_wait_any(int count, const MPI_Request *handles);

/* Settles those that the program never completed. */
void requests_drain(void);
