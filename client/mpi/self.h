/* The layer's own copy of MPI_COMM_SELF, on which it can use MPI unseen by the program. */
#pragma once

#include "client/mpi/library.h"

/* Calls on it return their errors. */
extern MPI_Comm self_handle;

void self_open(void);
void self_close(void);

/* A persistent request that is never started. */
MPI_Request self_idle_request(void);
void self_free_idle_request(MPI_Request request); /* Only in MPI_Finalize. */

/* Copies between two descriptions of the same bytes. Returns an MPI error code. */
int self_copy(const void *from, MPI_Datatype from_type, void *to, MPI_Datatype to_type);
