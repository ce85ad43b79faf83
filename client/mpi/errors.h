/* Failures as MPI error codes, whose MPI_Error_string is the explanation. */
#pragma once

#include <colld.h>
#include <mpi.h>

int error_code(int error_class, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a status that this thread's last call of colld returned. COLLD_OK gives MPI_SUCCESS. */
int error_from_status(colld_status status);

int error_out_of_memory(void);

/* Prints the explanation if the communicator's handler is about to abort the job. Open MPI would
 * too, but through its launcher, where version 4.1 can lose it. */
void error_print_if_fatal(MPI_Comm communicator, int code);

/* Calls the communicator's error handler, and returns `code` if the handler returns. */
int error_raise(MPI_Comm communicator, int code);
