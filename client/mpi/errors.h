/* Failures as MPI error codes, whose MPI_Error_string is the explanation. */
#pragma once

#include "client/mpi/library.h"

#include <colld.h>

int error_code(int error_class, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a status that this thread's last call of colld returned. COLLD_OK gives MPI_SUCCESS. */
int error_from_status(colld_status status);

int error_out_of_memory(void);

/* Calls the communicator's error handler, and returns `code` if the handler returns. */
int error_raise(MPI_Comm communicator, int code);

static inline int error_check_count(int64_t count) {
    return count >= 0 ? MPI_SUCCESS
                      : error_code(MPI_ERR_COUNT, "the count %lld is negative", (long long)count);
}

static inline int error_refuse_in_place(void) {
    return error_code(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer on this rank");
}
