/* What the entry points of all collectives share. */
#pragma once

#include "client/mpi/communicator.h"
#include "client/mpi/errors.h"
#include "client/mpi/requests.h"

/* Specialises shared code for each entry point, in which the collective is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

#define SPREAD(...) __VA_ARGS__

/* Defines the blocking and the nonblocking entry point. `offload` gives an MPI error code or
 * FALL_BACK. It may use the parameters and `request`, which is NULL in the blocking form. */
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists in parentheses.
#define COLLECTIVE(Blocking, Nonblocking, parameters, arguments, offload)                \
    int MPI_##Blocking parameters {                                                      \
        MPI_Request *const request __attribute__((unused)) = NULL;                       \
        int code = (offload);                                                            \
        return code == FALL_BACK ? PMPI_##Blocking arguments : code;                     \
    }                                                                                    \
    int MPI_##Nonblocking(SPREAD parameters, MPI_Request *request) {                     \
        int code = request ? (offload) : FALL_BACK;                                      \
        return code == FALL_BACK ? PMPI_##Nonblocking(SPREAD arguments, request) : code; \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Ends an entry point once colld has returned `status` and, if there is a `request`, `started`. */
SPECIALISED int call_conclude(const struct communicator *communicator, colld_status status,
                              colld_request *started, struct staging staging,
                              MPI_Request *request) {
    int code = status == COLLD_OK ? MPI_SUCCESS : error_from_status(status);
    if (request && code == MPI_SUCCESS)
        code = requests_adopt(started, staging, request);
    else if (staging.in || staging.out)
        code = staging_finish(staging, code);
    return code == MPI_SUCCESS ? code : error_raise(communicator->handle, code);
}

static inline int call_check_count(int count) {
    return count >= 0 ? MPI_SUCCESS : error_code(MPI_ERR_COUNT, "the count %d is negative", count);
}

SPECIALISED int call_check_root(const struct communicator *communicator, int root) {
    if (root >= 0 && root < communicator->size)
        return MPI_SUCCESS;
    return error_code(MPI_ERR_ROOT, "the root %d is not among the communicator's %d ranks", root,
                      communicator->size);
}

static inline int call_refuse_in_place(void) {
    return error_code(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer on this rank");
}
