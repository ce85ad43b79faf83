/* The collectives that only move data. Ranks may describe the same bytes with different datatypes,
 * so no datatype is a reason to fall back: what is not dense is packed. */
#include "client/mpi/call.h"
#include "client/mpi/view.h"

struct movement {
    const struct buffer *in;
    const struct buffer *out;
    int root;
    struct room *in_room;
    struct room *out_room;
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

/* colld would take the two for an in-place call, or refuse them. But blocks may interleave, and
 * many programs send from their own block of the output. */
SPECIALISED int copy_input(struct view *view, const struct buffer *buffer, int ranks) {
    view_close(view);
    int code = view_open_slowly(view, buffer, ranks, true);
    if (view->parcel)
        view->parcel->is_input = true;
    return code;
}

SPECIALISED int open_apart(struct views *views, const struct movement *movement, int rank,
                           int ranks) {
    int code = view_open_input(&views->in, movement->in, ranks, movement->in_room);
    if (code == MPI_SUCCESS)
        code = view_open(&views->out, movement->out, ranks, movement->out_room);
    if (code != MPI_SUCCESS)
        return code;
    /* colld takes one size for both where MPI takes two, and must not overrun either buffer. */
    size_t sent = view_block_bytes(&views->in, rank),
           received = view_block_bytes(&views->out, rank);
    if (sent != received)
        return error_code(MPI_ERR_TRUNCATE, "rank %d sends itself %zu bytes but receives %zu", rank,
                          sent, received);
    return views_overlap(&views->in, &views->out) ? copy_input(&views->in, movement->in, ranks)
                                                  : MPI_SUCCESS;
}

/* Has one side stand for both, which asks colld for its own in-place form. */
SPECIALISED void mirror(struct view *absent, const struct view *present, int rank) {
    absent->data = present->data;
    absent->bytes = view_block_bytes(present, rank);
}

SPECIALISED int open_both(struct views *views, enum collective collective,
                          const struct movement *movement, int rank, int ranks) {
    if (is_scatter(collective) && movement->out->base == MPI_IN_PLACE) {
        int code = view_open_input(&views->in, movement->in, ranks, movement->in_room);
        if (code == MPI_SUCCESS)
            mirror(&views->out, &views->in, rank);
        return code;
    }
    if (is_scatter(collective) || movement->in->base != MPI_IN_PLACE)
        return open_apart(views, movement, rank, ranks);

    int code = view_open_input(&views->out, movement->out, ranks, movement->out_room);
    if (code == MPI_SUCCESS)
        mirror(&views->in, &views->out, rank);
    return code;
}

/* Opens the buffers that MPI says are significant on this rank. */
SPECIALISED int open_views(struct views *views, const struct call *call,
                           const struct movement *movement) {
    enum collective collective = call->collective;
    if (collective == BARRIER)
        return MPI_SUCCESS;
    int rank = call->communicator->rank, ranks = call->communicator->size;
    if (collective != BCAST && !is_gather(collective) && !is_scatter(collective))
        return open_both(views, collective, movement, rank, ranks);

    int code = call_check_root(call, movement->root);
    if (code != MPI_SUCCESS)
        return code;
    if (rank != movement->root)
        return is_gather(collective)
                   ? view_open_input(&views->in, movement->in, ranks, movement->in_room)
                   : view_open(&views->out, movement->out, ranks, movement->out_room);
    return collective == BCAST ? view_open_input(&views->in, movement->in, ranks, movement->in_room)
                               : open_both(views, collective, movement, rank, ranks);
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

/* The size of the call's largest buffer, or 0 where only some ranks could know it. */
SPECIALISED size_t agreed_bytes(const struct call *call, const struct buffer *in,
                                const struct buffer *out, int root) {
    enum collective collective = call->collective;
    bool is_root = call->communicator->rank == root;
    size_t ranks = (size_t)call->communicator->size, count = 0;
    bool by_input = collective == GATHER ? !is_root : collective == SCATTER && is_root;
    if (collective == ALLGATHERV)
        for (int i = 0; out->counts.values && i < call->communicator->size; i++)
            count += (size_t)numbers_at(out->counts, i);
    else if (in->shape < VARIED_BLOCKS && out->shape < VARIED_BLOCKS)
        count = (size_t)(by_input ? in->count : out->count) * (collective == BCAST ? 1 : ranks);
    const struct datatype *type = count > 0 ? types_find(by_input ? in->type : out->type) : NULL;
    return type ? count * type->layout.bytes : 0;
}

SPECIALISED int move(struct call call, struct buffer in, struct buffer out, int root) {
    int code = call_find_communicator(&call);
    if (code == MPI_SUCCESS && !call_is_routine(&call))
        code = call_find_group(&call, agreed_bytes(&call, &in, &out, root));
    if (code != MPI_SUCCESS)
        return code;

    struct views views; /* Cleared as a whole, it would cost a slow string instruction on x86. */
    views.in = (struct view){0};
    views.out = (struct view){0};
    struct room in_room, out_room;
    code = open_views(&views, &call, &(struct movement){&in, &out, root, &in_room, &out_room});
    struct staging staging = {views.in.parcel, views.out.parcel, NULL};
    if (code == MPI_SUCCESS)
        code = call_fill(&call, staging);
    colld_request *inner = NULL;
    colld_status status = COLLD_OK;
    if (code == MPI_SUCCESS)
        status = start(call.collective, call_target(&call), &views.in, &views.out, root,
                       call.form == BLOCKING ? NULL : &inner);
    view_close(&views.in);
    view_close(&views.out);
    return call_conclude(&call, code, status, inner, staging);
}

__attribute__((noinline)) static int move_generally(struct call call, struct buffer in,
                                                    struct buffer out, int root) {
    return move(call, in, out, root);
}

/* These always fall back. They are here so that the report and strict mode see them. */
static int move_to_neighbors(struct call call, enum route reason) {
    return call_fall_back(&call, reason);
}
#define move_to_neighbors_generally move_to_neighbors

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `Count` and `Offset` are types.

/* MPI's ways to describe a buffer: the parameters, the arguments and the struct buffer of one side. */
#define ONE_PARAMETERS(side, Count, Offset) void *side##buf, Count side##count, MPI_Datatype side##type
#define ONE_ARGUMENTS(side) side##buf, side##count, side##type
#define ONE_BUFFER(side) (struct buffer){ONE_BLOCK, ONE_ARGUMENTS(side), {0}, {0}, NULL}

#define EQUAL_PARAMETERS ONE_PARAMETERS
#define EQUAL_ARGUMENTS ONE_ARGUMENTS
#define EQUAL_BUFFER(side) (struct buffer){EQUAL_BLOCKS, ONE_ARGUMENTS(side), {0}, {0}, NULL}

#define VARIED_PARAMETERS(side, Count, Offset)                                                     \
    void *side##buf, const Count side##counts[], const Offset side##displs[], MPI_Datatype side##type
#define VARIED_ARGUMENTS(side) side##buf, side##counts, side##displs, side##type
#define VARIED_BUFFER(side) (struct buffer){                                                       \
    VARIED_BLOCKS, side##buf, 0, side##type, NUMBERS(side##counts), NUMBERS(side##displs), NULL}

#define TYPED_PARAMETERS(side, Count, Offset)                                                      \
    void *side##buf, const Count side##counts[], const Offset side##displs[],                      \
    const MPI_Datatype side##types[]
#define TYPED_ARGUMENTS(side) side##buf, side##counts, side##displs, side##types
#define TYPED_BUFFER(side) (struct buffer){                                                        \
    TYPED_BLOCKS, side##buf, 0, 0, NUMBERS(side##counts), NUMBERS(side##displs), side##types}

#define ROOTED(DEFINE, Count, Offset, Name, name, collective, IN, OUT)                             \
    DEFINE(Name, name,                                                                             \
        (const IN##_PARAMETERS(send, Count, Offset), OUT##_PARAMETERS(recv, Count, Offset),        \
         int root, MPI_Comm comm),                                                                 \
        (IN##_ARGUMENTS(send), OUT##_ARGUMENTS(recv), root, comm),                                 \
        move, collective, (IN##_BUFFER(send), OUT##_BUFFER(recv), root))

#define EXCHANGE(DEFINE, Count, Offset, Name, name, IN, OUT, ...)                                  \
    DEFINE(Name, name,                                                                             \
        (const IN##_PARAMETERS(send, Count, Offset), OUT##_PARAMETERS(recv, Count, Offset),        \
         MPI_Comm comm),                                                                           \
        (IN##_ARGUMENTS(send), OUT##_ARGUMENTS(recv), comm), __VA_ARGS__)

#define ROOTLESS(DEFINE, Count, Offset, Name, name, collective, IN, OUT)                           \
    EXCHANGE(DEFINE, Count, Offset, Name, name, IN, OUT,                                           \
        move, collective, (IN##_BUFFER(send), OUT##_BUFFER(recv), 0))

#define NEIGHBOR(DEFINE, Count, Offset, name, collective, IN, OUT)                                 \
    EXCHANGE(DEFINE, Count, Offset, Neighbor_##name, neighbor_##name, IN, OUT,                     \
        move_to_neighbors, collective, (NEIGHBORHOOD))

#define MOVEMENTS(DEFINE, Count, Offset)                                                           \
    DEFINE(Bcast, bcast, (ONE_PARAMETERS(data, Count, Offset), int root, MPI_Comm comm),           \
        (ONE_ARGUMENTS(data), root, comm), move, BCAST, (ONE_BUFFER(data), ONE_BUFFER(data), root))\
    ROOTED(DEFINE, Count, Offset,   Gather,     gather,     GATHER,     ONE,    EQUAL)             \
    ROOTED(DEFINE, Count, Offset,   Gatherv,    gatherv,    GATHERV,    ONE,    VARIED)            \
    ROOTED(DEFINE, Count, Offset,   Scatter,    scatter,    SCATTER,    EQUAL,  ONE)               \
    ROOTED(DEFINE, Count, Offset,   Scatterv,   scatterv,   SCATTERV,   VARIED, ONE)               \
    ROOTLESS(DEFINE, Count, Offset, Allgather,  allgather,  ALLGATHER,  ONE,    EQUAL)             \
    ROOTLESS(DEFINE, Count, Offset, Allgatherv, allgatherv, ALLGATHERV, ONE,    VARIED)            \
    ROOTLESS(DEFINE, Count, Offset, Alltoall,   alltoall,   ALLTOALL,   EQUAL,  EQUAL)             \
    ROOTLESS(DEFINE, Count, Offset, Alltoallv,  alltoallv,  ALLTOALLV,  VARIED, VARIED)            \
    ROOTLESS(DEFINE, Count, Offset, Alltoallw,  alltoallw,  ALLTOALLW,  TYPED,  TYPED)             \
    NEIGHBOR(DEFINE, Count, Offset,   allgather,  NEIGHBOR_ALLGATHER,  ONE,    EQUAL)              \
    NEIGHBOR(DEFINE, Count, Offset,   allgatherv, NEIGHBOR_ALLGATHERV, ONE,    VARIED)             \
    NEIGHBOR(DEFINE, Count, Offset,   alltoall,   NEIGHBOR_ALLTOALL,   EQUAL,  EQUAL)              \
    NEIGHBOR(DEFINE, Count, Offset,   alltoallv,  NEIGHBOR_ALLTOALLV,  VARIED, VARIED)             \
    NEIGHBOR(DEFINE, Count, MPI_Aint, alltoallw,  NEIGHBOR_ALLTOALLW,  TYPED,  TYPED)

// NOLINTEND(bugprone-macro-parentheses)

IN_BOTH_WIDTHS(MOVEMENTS)

COLLECTIVE(Barrier, barrier, (MPI_Comm comm), (comm),
    move, BARRIER, ((struct buffer){0}, (struct buffer){0}, 0))
// clang-format on
