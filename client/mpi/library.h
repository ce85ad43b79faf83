/* The program's own MPI library. The layer links to none: the builds of one ABI have many file
 * names, and Python loads its MPI late. Include this instead of mpi.h. */
#pragma once

#include "client/mpi/base.h"

/* The headers that have these differ in a const, so the layer hides them and declares its own. */
#define MPI_Request_get_status_all hidden_MPI_Request_get_status_all
#define PMPI_Request_get_status_all hidden_PMPI_Request_get_status_all
#define MPI_Request_get_status_any hidden_MPI_Request_get_status_any
#define PMPI_Request_get_status_any hidden_PMPI_Request_get_status_any
#define MPI_Request_get_status_some hidden_MPI_Request_get_status_some
#define PMPI_Request_get_status_some hidden_PMPI_Request_get_status_some
#include <mpi.h>
#undef MPI_Request_get_status_all
#undef PMPI_Request_get_status_all
#undef MPI_Request_get_status_any
#undef PMPI_Request_get_status_any
#undef MPI_Request_get_status_some
#undef PMPI_Request_get_status_some

/* Each of these ends the process with a message if the program's MPI is not of this layer's ABI. */

/* `name` has no prefix. It may be an extension that the standard took in later. NULL if absent. */
void *library_find_function(const char *name);

/* The same, but it dies if the function is absent. */
void *library_function(const char *name);

/* NULL if absent. */
void *library_object(const char *name);

/* Whether `code` belongs to MPI's Fortran bindings. */
bool library_is_fortran(const void *code);

/* Evaluates `lookup` only once at each place. */
#define REMEMBERED(lookup)                    \
    ({                                        \
        static void *_Atomic remembered;      \
        void *address_ = remembered;          \
        if (__builtin_expect(!address_, 0)) { \
            address_ = (lookup);              \
            remembered = address_;            \
        }                                     \
        address_;                             \
    })

/* MPI's own function, as in REAL(Barrier)(comm). */
#define REAL(name) ((__typeof__(PMPI_##name) *)REMEMBERED(library_function(#name)))

#ifdef OPEN_MPI /* Its predefined handles are the addresses of objects in the library. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)REMEMBERED(library_object(#global)))
#endif
