/* The collectives that only move data. Ranks may describe the same bytes with different datatypes,
 * so no datatype is a reason to fall back: what is not dense is packed. */
#include "client/mpi/view.h"

struct movement {
    const struct buffer *in;
    const struct buffer *out;
    int root;
};

struct views {
    struct view in;
    struct view out;
};

SPECIALISED bool is_gather(enum collective collective) {
    return collective == GATHER || collective == GATHERV;
}

SPECIALISED bool is_scatter(enum collective collective) {
    return collective == SCATTER || collective == SCATTERV;
}

SPECIALISED int open_input(struct view *view, const struct buffer *buffer, int ranks) {
    int code =
        buffer->base == MPI_IN_PLACE ? call_refuse_in_place() : view_open(view, buffer, ranks);
    return code == MPI_SUCCESS && view->parcel ? parcel_pack(view->parcel, ALL_BLOCKS) : code;
}

SPECIALISED int open_output(struct view *view, const struct buffer *buffer, int ranks) {
    return buffer->base == MPI_IN_PLACE ? call_refuse_in_place() : view_open(view, buffer, ranks);
}

/* colld would take the two for an in-place call, or refuse them. But blocks may interleave, and
 * many programs send from their own block of the output. */
SPECIALISED int copy_input(struct view *view, const struct buffer *buffer, int ranks) {
    view_close(view);
    int code = view_open_slowly(view, buffer, ranks, true);
    return code == MPI_SUCCESS ? parcel_pack(view->parcel, ALL_BLOCKS) : code;
}

SPECIALISED int open_apart(struct views *views, const struct movement *call, int rank, int ranks) {
    int code = open_input(&views->in, call->in, ranks);
    if (code == MPI_SUCCESS)
        code = open_output(&views->out, call->out, ranks);
    if (code != MPI_SUCCESS)
        return code;
    /* colld takes one size for both where MPI takes two, and must not overrun either buffer. */
    size_t sent = view_block_bytes(&views->in, rank),
           received = view_block_bytes(&views->out, rank);
    if (sent != received)
        return error_code(MPI_ERR_TRUNCATE, "rank %d sends itself %zu bytes but receives %zu", rank,
                          sent, received);
    return views_overlap(&views->in, &views->out) ? copy_input(&views->in, call->in, ranks)
                                                  : MPI_SUCCESS;
}

/* Has one side stand for both, which asks colld for its own in-place form. */
SPECIALISED void mirror(struct view *absent, const struct view *present, int rank) {
    absent->data = present->data;
    absent->bytes = view_block_bytes(present, rank);
}

SPECIALISED int open_both(struct views *views, enum collective collective,
                          const struct movement *call, int rank, int ranks) {
    if (is_scatter(collective) && call->out->base == MPI_IN_PLACE) {
        int code = open_input(&views->in, call->in, ranks);
        mirror(&views->out, &views->in, rank);
        return code;
    }
    if (is_scatter(collective) || call->in->base != MPI_IN_PLACE)
        return open_apart(views, call, rank, ranks);

    int code = open_output(&views->out, call->out, ranks);
    mirror(&views->in, &views->out, rank);
    if (code == MPI_SUCCESS && views->out.parcel)
        code = parcel_pack(views->out.parcel, call->in->shape == ONE_BLOCK ? rank : ALL_BLOCKS);
    return code;
}

/* Opens the buffers that MPI says are significant on this rank. */
SPECIALISED int open_views(struct views *views, enum collective collective,
                           const struct communicator *communicator, const struct movement *call) {
    if (collective == BARRIER)
        return MPI_SUCCESS;
    int rank = communicator->rank, ranks = communicator->size;
    if (collective != BCAST && !is_gather(collective) && !is_scatter(collective))
        return open_both(views, collective, call, rank, ranks);

    int code = call_check_root(communicator, call->root);
    if (code != MPI_SUCCESS)
        return code;
    if (rank != call->root)
        return is_gather(collective) ? open_input(&views->in, call->in, ranks)
                                     : open_output(&views->out, call->out, ranks);
    return collective == BCAST ? open_input(&views->in, call->in, ranks)
                               : open_both(views, collective, call, rank, ranks);
}

SPECIALISED colld_status start(enum collective collective, colld_group *group,
                               const struct view *in, const struct view *out, int root,
                               colld_request **request) {
    const struct view either = in->data ? *in : *out;
    const struct view sent = in->counts ? *in : *out; /* In place, only the output has arrays. */
    switch (collective) {
    case BARRIER:
        return colld_barrier(group, request);
    case BCAST:
        return colld_bcast(group, either.data, either.bytes, COLLD_BYTE, root, request);
    case GATHER:
        return colld_gather(group, in->data, out->data, in->bytes, COLLD_BYTE, root, request);
    case GATHERV:
        return colld_gatherv(group, in->data, in->bytes, out->data, out->counts, out->offsets,
                             COLLD_BYTE, root, request);
    case SCATTER:
        return colld_scatter(group, in->data, out->data, out->bytes, COLLD_BYTE, root, request);
    case SCATTERV:
        return colld_scatterv(group, in->data, in->counts, in->offsets, out->data, out->bytes,
                              COLLD_BYTE, root, request);
    case ALLGATHER:
        return colld_allgather(group, in->data, out->data, out->bytes, COLLD_BYTE, request);
    case ALLGATHERV:
        return colld_allgatherv(group, in->data, out->data, out->counts, out->offsets, COLLD_BYTE,
                                request);
    case ALLTOALL:
        return colld_alltoall(group, in->data, out->data, out->bytes, COLLD_BYTE, request);
    default: /* In bytes, an alltoallw is an alltoallv. */
        return colld_alltoallv(group, in->data, sent.counts, sent.offsets, out->data, out->counts,
                               out->offsets, COLLD_BYTE, request);
    }
}

SPECIALISED int move(enum collective collective, MPI_Comm comm, struct buffer in, struct buffer out,
                     int root, MPI_Request *request) {
    const struct communicator *communicator = NULL;
    enum route route = communicator_find(comm, &communicator);
    if (route != OFFLOADED)
        return ledger_fall_back(collective, route);
    ledger_offload(collective);

    struct views views; /* Cleared as a whole, it would cost a slow string instruction on x86. */
    views.in = (struct view){0};
    views.out = (struct view){0};
    colld_request *started = NULL;
    colld_status status = COLLD_OK;
    int code = open_views(&views, collective, communicator, &(struct movement){&in, &out, root});
    if (code == MPI_SUCCESS)
        status = start(collective, communicator->group, &views.in, &views.out, root,
                       request ? &started : NULL);
    view_close(&views.in);
    view_close(&views.out);
    struct staging staging = {views.in.parcel, views.out.parcel};
    if (code != MPI_SUCCESS)
        return error_raise(comm, staging_finish(staging, code));
    return call_conclude(communicator, status, started, staging, request);
}

SPECIALISED struct buffer one(const void *base, int count, MPI_Datatype type) {
    return (struct buffer){.shape = ONE_BLOCK, .base = base, .count = count, .type = type};
}

SPECIALISED struct buffer equal(const void *base, int count, MPI_Datatype type) {
    return (struct buffer){.shape = EQUAL_BLOCKS, .base = base, .count = count, .type = type};
}

SPECIALISED struct buffer varied(const void *base, const int *counts, const int *displacements,
                                 MPI_Datatype type) {
    return (struct buffer){VARIED_BLOCKS, 0, base, type, counts, displacements, NULL};
}

SPECIALISED struct buffer typed(const void *base, const int *counts, const int *displacements,
                                const MPI_Datatype *types) {
    return (struct buffer){TYPED_BLOCKS, 0, base, MPI_DATATYPE_NULL, counts, displacements, types};
}

/* MPI's ways to describe a buffer, as the parameters and the arguments of one side. */
#define PLAIN_PARAMETERS(side) void *side##buf, int side##count, MPI_Datatype side##type
#define PLAIN_ARGUMENTS(side) side##buf, side##count, side##type
#define VARIED_PARAMETERS(side) \
    void *side##buf, const int side##counts[], const int side##displs[], MPI_Datatype side##type
#define VARIED_ARGUMENTS(side) side##buf, side##counts, side##displs, side##type
#define TYPED_PARAMETERS_WITH(side, offset)                                 \
    void *side##buf, const int side##counts[], const offset side##displs[], \
        const MPI_Datatype side##types[]
#define TYPED_PARAMETERS(side) TYPED_PARAMETERS_WITH(side, int)
#define TYPED_ARGUMENTS(side) side##buf, side##counts, side##displs, side##types
#define WIDE_PARAMETERS(side) TYPED_PARAMETERS_WITH(side, MPI_Aint)
#define WIDE_ARGUMENTS TYPED_ARGUMENTS

// clang-format off
#define ROOTED(Blocking, Nonblocking, collective, IN, in_shape, OUT, out_shape)                    \
    COLLECTIVE(Blocking, Nonblocking,                                                              \
        (const IN##_PARAMETERS(send), OUT##_PARAMETERS(recv), int root, MPI_Comm comm),            \
        (IN##_ARGUMENTS(send), OUT##_ARGUMENTS(recv), root, comm),                                 \
        move(collective, comm, in_shape(IN##_ARGUMENTS(send)), out_shape(OUT##_ARGUMENTS(recv)),   \
             root, request))

#define EXCHANGE(Blocking, Nonblocking, IN, OUT, offload)                                          \
    COLLECTIVE(Blocking, Nonblocking,                                                              \
        (const IN##_PARAMETERS(send), OUT##_PARAMETERS(recv), MPI_Comm comm),                      \
        (IN##_ARGUMENTS(send), OUT##_ARGUMENTS(recv), comm), offload)

#define ROOTLESS(Blocking, Nonblocking, collective, IN, in_shape, OUT, out_shape)                  \
    EXCHANGE(Blocking, Nonblocking, IN, OUT,                                                       \
        move(collective, comm, in_shape(IN##_ARGUMENTS(send)), out_shape(OUT##_ARGUMENTS(recv)),   \
             0, request))

/* These always fall back. They are here so that the report and strict mode see them. */
#define NEIGHBOR(name, collective, IN, OUT)                                                        \
    EXCHANGE(Neighbor_##name, Ineighbor_##name, IN, OUT, ledger_fall_back(collective, NEIGHBORHOOD))

COLLECTIVE(Barrier, Ibarrier, (MPI_Comm comm), (comm),
    move(BARRIER, comm, (struct buffer){0}, (struct buffer){0}, 0, request))

COLLECTIVE(Bcast, Ibcast,
    (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm),
    (buffer, count, datatype, root, comm),
    move(BCAST, comm, one(buffer, count, datatype), one(buffer, count, datatype), root, request))

ROOTED(Gather,       Igather,     GATHER,     PLAIN,  one,    PLAIN,  equal)
ROOTED(Gatherv,      Igatherv,    GATHERV,    PLAIN,  one,    VARIED, varied)
ROOTED(Scatter,      Iscatter,    SCATTER,    PLAIN,  equal,  PLAIN,  one)
ROOTED(Scatterv,     Iscatterv,   SCATTERV,   VARIED, varied, PLAIN,  one)
ROOTLESS(Allgather,  Iallgather,  ALLGATHER,  PLAIN,  one,    PLAIN,  equal)
ROOTLESS(Allgatherv, Iallgatherv, ALLGATHERV, PLAIN,  one,    VARIED, varied)
ROOTLESS(Alltoall,   Ialltoall,   ALLTOALL,   PLAIN,  equal,  PLAIN,  equal)
ROOTLESS(Alltoallv,  Ialltoallv,  ALLTOALLV,  VARIED, varied, VARIED, varied)
ROOTLESS(Alltoallw,  Ialltoallw,  ALLTOALLW,  TYPED,  typed,  TYPED,  typed)

NEIGHBOR(allgather,  NEIGHBOR_ALLGATHER,  PLAIN,  PLAIN)
NEIGHBOR(allgatherv, NEIGHBOR_ALLGATHERV, PLAIN,  VARIED)
NEIGHBOR(alltoall,   NEIGHBOR_ALLTOALL,   PLAIN,  PLAIN)
NEIGHBOR(alltoallv,  NEIGHBOR_ALLTOALLV,  VARIED, VARIED)
NEIGHBOR(alltoallw,  NEIGHBOR_ALLTOALLW,  WIDE,   WIDE)
// clang-format on
