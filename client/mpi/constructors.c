/* Every function that makes or frees an intracommunicator. */
#include "client/mpi/communicator.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are lists in parentheses.
#define CONSTRUCTOR_WITH(add, parent, name, parameters, arguments) \
    ENTRY(name, parameters, arguments) {                           \
        int code = REAL(name) arguments;                           \
        if (code == MPI_SUCCESS)                                   \
            add(parent, *made);                                    \
        return code;                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* All ranks of `comm` call it. */
#define CONSTRUCTOR(...) CONSTRUCTOR_WITH(communicator_add, comm, __VA_ARGS__)
#define NONBLOCKING_CONSTRUCTOR(...) \
    CONSTRUCTOR_WITH(communicator_add_unfinished_copy, comm, __VA_ARGS__)

/* Only the new communicator's ranks call it. */
#define ORPHAN_CONSTRUCTOR(...) CONSTRUCTOR_WITH(communicator_add, MPI_COMM_NULL, __VA_ARGS__)

// clang-format off
CONSTRUCTOR(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
CONSTRUCTOR(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made), (comm, info, made))
CONSTRUCTOR(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made))
CONSTRUCTOR(Comm_split,
    (MPI_Comm comm, int color, int key, MPI_Comm *made), (comm, color, key, made))
CONSTRUCTOR(Comm_split_type,
    (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made),
    (comm, type, key, info, made))
CONSTRUCTOR(Cart_create,
    (MPI_Comm comm, int count, const int sizes[], const int periods[], int reorder, MPI_Comm *made),
    (comm, count, sizes, periods, reorder, made))
CONSTRUCTOR(Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm *made), (comm, kept, made))
CONSTRUCTOR(Graph_create,
    (MPI_Comm comm, int count, const int ends[], const int edges[], int reorder, MPI_Comm *made),
    (comm, count, ends, edges, reorder, made))
CONSTRUCTOR(Dist_graph_create,
    (MPI_Comm comm, int count, const int sources[], const int degrees[], const int targets[],
     const int weights[], MPI_Info info, int reorder, MPI_Comm *made),
    (comm, count, sources, degrees, targets, weights, info, reorder, made))
CONSTRUCTOR(Dist_graph_create_adjacent,
    (MPI_Comm comm, int in_degree, const int sources[], const int in_weights[], int out_degree,
     const int targets[], const int out_weights[], MPI_Info info, int reorder, MPI_Comm *made),
    (comm, in_degree, sources, in_weights, out_degree, targets, out_weights, info, reorder, made))

NONBLOCKING_CONSTRUCTOR(Comm_idup,
    (MPI_Comm comm, MPI_Comm *made, MPI_Request *request), (comm, made, request))
NONBLOCKING_CONSTRUCTOR(Comm_idup_with_info,
    (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
    (comm, info, made, request))

ORPHAN_CONSTRUCTOR(Comm_create_group,
    (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made), (comm, group, tag, made))
ORPHAN_CONSTRUCTOR(Comm_create_from_group,
    (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *made),
    (group, tag, info, handler, made))
ORPHAN_CONSTRUCTOR(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *made), (comm, high, made))

SEALED_ENTRY(Comm_free, (MPI_Comm *comm)) {
    return communicator_remove(comm, REAL(Comm_free));
}

SEALED_ENTRY(Comm_disconnect, (MPI_Comm *comm)) {
    return communicator_remove(comm, REAL(Comm_disconnect));
}
// clang-format on
