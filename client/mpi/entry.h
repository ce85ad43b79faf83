/* How the layer defines an MPI function.
 *
 * Open MPI's Fortran bindings, and part of MPICH's mpi_f08, convert their arguments and then call
 * the C function's PMPI_ name. So the layer defines that name too, and the bindings go on
 * converting. */
#pragma once

#include "client/mpi/library.h"

#define EXPORTED __attribute__((visibility("default")))
#define SPREAD(...) __VA_ARGS__

/* No MPI error code. It tells an entry point to call MPI's own implementation. */
enum { FALL_BACK = -1 };

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists in parentheses.

#define ALIAS(name, original) EXPORTED __typeof__(original) name __attribute__((alias(#original)));

/* Precedes the body of a function through which colld gets work. Its PMPI_ name still leads to MPI
 * for any caller but the bindings, such as MPI's own file I/O. */
#define ENTRY(name, parameters, arguments)                                              \
    EXPORTED int MPI_##name parameters;                                                 \
    EXPORTED int PMPI_##name parameters;                                                \
    int PMPI_##name parameters {                                                        \
        return (library_is_fortran(__builtin_return_address(0)) ? MPI_##name            \
                                                                : REAL(name))arguments; \
    }                                                                                   \
    __attribute__((noinline)) int MPI_##name parameters

/* Precedes the body of a function that may be given something of the layer's, and so must reach the
 * layer under either name. */
#define SEALED_ENTRY(name, parameters)  \
    EXPORTED int MPI_##name parameters; \
    ALIAS(PMPI_##name, MPI_##name)      \
    int MPI_##name parameters

// NOLINTEND(bugprone-macro-parentheses)
