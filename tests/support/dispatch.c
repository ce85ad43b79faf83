#include "tests/support/dispatch.h"

colld_status collective_call(enum collective collective, colld_group *group,
                             const struct call_arguments *arguments, colld_request **request) {
    struct side_arguments in = arguments->sides[SIDE_IN];
    struct side_arguments out = arguments->sides[SIDE_OUT];
    colld_type type = arguments->type;
    colld_op op = arguments->op;
    int root = arguments->root;
    switch (collective) {
    case COLL_BCAST:
        return colld_bcast(group, out.data, in.count, type, root, request);
    case COLL_REDUCE:
        return colld_reduce(group, in.data, out.data, in.count, type, op, root, request);
    case COLL_ALLREDUCE:
        return colld_allreduce(group, in.data, out.data, in.count, type, op, request);
    case COLL_GATHER:
        return colld_gather(group, in.data, out.data, in.count, type, root, request);
    case COLL_GATHERV:
        return colld_gatherv(group, in.data, in.count, out.data, out.counts, out.displacements,
                             type, root, request);
    case COLL_SCATTER:
        return colld_scatter(group, in.data, out.data, in.count, type, root, request);
    case COLL_SCATTERV:
        return colld_scatterv(group, in.data, in.counts, in.displacements, out.data, out.count,
                              type, root, request);
    case COLL_ALLGATHER:
        return colld_allgather(group, in.data, out.data, in.count, type, request);
    case COLL_ALLGATHERV:
        return colld_allgatherv(group, in.data, out.data, out.counts, out.displacements, type,
                                request);
    case COLL_ALLTOALL:
        return colld_alltoall(group, in.data, out.data, in.count, type, request);
    case COLL_ALLTOALLV:
        return colld_alltoallv(group, in.data, in.counts, in.displacements, out.data, out.counts,
                               out.displacements, type, request);
    case COLL_ALLTOALLW:
        return colld_alltoallw(group, in.data, in.counts, in.displacements, in.types, out.data,
                               out.counts, out.displacements, out.types, request);
    case COLL_REDUCE_SCATTER:
        return colld_reduce_scatter(group, in.data, out.data, in.counts, type, op, request);
    case COLL_REDUCE_SCATTER_BLOCK:
        return colld_reduce_scatter_block(group, in.data, out.data, in.count, type, op, request);
    case COLL_SCAN:
        return colld_scan(group, in.data, out.data, in.count, type, op, request);
    case COLL_EXSCAN:
        return colld_exscan(group, in.data, out.data, in.count, type, op, request);
    default:
        return colld_barrier(group, request);
    }
}
