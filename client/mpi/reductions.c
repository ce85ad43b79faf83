/* The collectives that reduce. All ranks give the same datatype and operation, so each can decide
 * alone whether colld has them. */
#include "client/mpi/call.h"
#include "client/mpi/types.h"

#include <stdlib.h>

struct reduction {
    const void *in;
    void *out;
    int count;
    MPI_Datatype datatype;
    MPI_Op operation;
    int root;
    const int *counts; /* In place of `count`, for REDUCE_SCATTER. */
};

/* The arguments that change on their way to colld. */
struct translation {
    const void *in;
    void *out;
    size_t *counts;
    colld_type type;
    colld_op op;
};

static int widen_counts(const int *counts, int size, size_t **widened) {
    if (!counts)
        return error_code(MPI_ERR_COUNT, "the array of counts is NULL");
    *widened = malloc((size_t)size * sizeof(size_t));
    if (!*widened)
        return error_out_of_memory();
    int code = MPI_SUCCESS;
    for (int i = 0; i < size && code == MPI_SUCCESS; i++) {
        code = call_check_count(counts[i]);
        (*widened)[i] = (size_t)counts[i];
    }
    return code;
}

SPECIALISED int translate(enum collective collective, const struct communicator *communicator,
                          const struct reduction *call, struct translation *result) {
    bool has_output = collective != REDUCE || communicator->rank == call->root;
    if (has_output ? call->out == MPI_IN_PLACE : call->in == MPI_IN_PLACE)
        return call_refuse_in_place();
    result->in = call->in == MPI_IN_PLACE ? call->out : call->in;
    result->out = has_output ? call->out : NULL;
    /* MPI lets rank 0 give any pointer for a result that it does not get. */
    if (collective == EXSCAN && communicator->rank == 0)
        result->out = (void *)result->in;

    if (collective == REDUCE_SCATTER)
        return widen_counts(call->counts, communicator->size, &result->counts);
    int code = collective == REDUCE ? call_check_root(communicator, call->root) : MPI_SUCCESS;
    return code == MPI_SUCCESS ? call_check_count(call->count) : code;
}

SPECIALISED colld_status start(enum collective collective, colld_group *group,
                               const struct reduction *call, struct translation t,
                               colld_request **request) {
    size_t count = (size_t)call->count;
    switch (collective) {
    case REDUCE:
        return colld_reduce(group, t.in, t.out, count, t.type, t.op, call->root, request);
    case ALLREDUCE:
        return colld_allreduce(group, t.in, t.out, count, t.type, t.op, request);
    case REDUCE_SCATTER:
        return colld_reduce_scatter(group, t.in, t.out, t.counts, t.type, t.op, request);
    case REDUCE_SCATTER_BLOCK:
        return colld_reduce_scatter_block(group, t.in, t.out, count, t.type, t.op, request);
    case SCAN:
        return colld_scan(group, t.in, t.out, count, t.type, t.op, request);
    default:
        return colld_exscan(group, t.in, t.out, count, t.type, t.op, request);
    }
}

SPECIALISED int reduce(enum collective collective, MPI_Comm comm, struct reduction call,
                       MPI_Request *request) {
    const struct communicator *communicator = NULL;
    struct translation translation = {0};
    enum route route = communicator_find(comm, &communicator);
    if (route == OFFLOADED)
        route =
            types_find_reduction(call.datatype, call.operation, &translation.type, &translation.op);
    if (route != OFFLOADED)
        return ledger_fall_back(collective, route);
    ledger_offload(collective);

    colld_request *started = NULL;
    colld_status status = COLLD_OK;
    int code = translate(collective, communicator, &call, &translation);
    if (code == MPI_SUCCESS)
        status =
            start(collective, communicator->group, &call, translation, request ? &started : NULL);
    if (collective == REDUCE_SCATTER)
        free(translation.counts);
    if (code != MPI_SUCCESS)
        return error_raise(comm, code);
    return call_conclude(communicator, status, started, (struct staging){0}, request);
}

// clang-format off
#define ROOTLESS_REDUCTION(Blocking, Nonblocking, collective)                                      \
    COLLECTIVE(Blocking, Nonblocking,                                                              \
        (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,          \
         MPI_Comm comm),                                                                           \
        (sendbuf, recvbuf, count, datatype, op, comm),                                             \
        reduce(collective, comm,                                                                   \
               (struct reduction){sendbuf, recvbuf, count, datatype, op, 0, NULL}, request))

ROOTLESS_REDUCTION(Allreduce, Iallreduce, ALLREDUCE)
ROOTLESS_REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER_BLOCK)
ROOTLESS_REDUCTION(Scan, Iscan, SCAN)
ROOTLESS_REDUCTION(Exscan, Iexscan, EXSCAN)

COLLECTIVE(Reduce, Ireduce,
    (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
     MPI_Comm comm),
    (sendbuf, recvbuf, count, datatype, op, root, comm),
    reduce(REDUCE, comm,
           (struct reduction){sendbuf, recvbuf, count, datatype, op, root, NULL}, request))

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
    (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op,
     MPI_Comm comm),
    (sendbuf, recvbuf, recvcounts, datatype, op, comm),
    reduce(REDUCE_SCATTER, comm,
           (struct reduction){sendbuf, recvbuf, 0, datatype, op, 0, recvcounts}, request))
// clang-format on
