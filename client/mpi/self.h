/* The layer's own copy of MPI_COMM_SELF, on which it can use MPI unseen by the program. */
#pragma once

#include <mpi.h>

/* Calls on it return their errors. */
extern MPI_Comm self_handle;

void self_open(void);
void self_close(void);

/* Lets MPI move the program's messages, which it does only inside its calls. */
void self_drive_progress(void *unused);

/* Copies between two descriptions of the same bytes, however many. Returns an MPI error code. */
int self_copy(const void *from, int from_count, MPI_Datatype from_type, void *to, int to_count,
              MPI_Datatype to_type);
