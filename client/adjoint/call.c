#include "client/adjoint/call.h"

// clang-format off
#define ONE(holders) {holders, ONE_BLOCK}
#define EQUAL(holders) {holders, EQUAL_BLOCKS}
#define LISTED(holders) {holders, LISTED_BLOCKS}

#define SHAPE(name, in, out, ...) {"colld_ad_" #name, {in, out}, __VA_ARGS__}

const struct shape shapes[COLLECTIVES] = {
    /*                in            out             reduces transpose */
    SHAPE(barrier,    ONE(NOBODY),  ONE(NOBODY),    false,  BARRIER),
    SHAPE(bcast,      ONE(ROOT),    ONE(NON_ROOTS), false,  REDUCE),
    SHAPE(reduce,     ONE(ALL),     ONE(ROOT),      true,   BCAST),
    SHAPE(allreduce,  ONE(ALL),     ONE(ALL),       true,   ALLREDUCE),
    SHAPE(gather,     ONE(ALL),     EQUAL(ROOT),    false,  SCATTER),
    SHAPE(gatherv,    ONE(ALL),     LISTED(ROOT),   false,  SCATTERV),
    SHAPE(scatter,    EQUAL(ROOT),  ONE(ALL),       false,  GATHER),
    SHAPE(scatterv,   LISTED(ROOT), ONE(ALL),       false,  GATHERV),
    SHAPE(allgather,  ONE(ALL),     EQUAL(ALL),     false,  REDUCE_SCATTER_BLOCK),
    SHAPE(allgatherv, ONE(ALL),     LISTED(ALL),    false,  REDUCE_SCATTER),
    SHAPE(alltoall,   EQUAL(ALL),   EQUAL(ALL),     false,  ALLTOALL),
    SHAPE(alltoallv,  LISTED(ALL),  LISTED(ALL),    false,  ALLTOALLV),
    SHAPE(alltoallw,  LISTED(ALL),  LISTED(ALL),    false,  ALLTOALLW),
    SHAPE(reduce_scatter,       LISTED(ALL), ONE(ALL), true, ALLGATHERV),
    SHAPE(reduce_scatter_block, EQUAL(ALL),  ONE(ALL), true, ALLGATHER),
    /* Their transposes run down the ranks. The root of an exscan is rank 0, which gets nothing. */
    SHAPE(scan,       ONE(ALL),     ONE(ALL),       true,   SCAN),
    SHAPE(exscan,     ONE(ALL),     ONE(NON_ROOTS), true,   EXSCAN),
};
// clang-format on

colld_status call_run(colld_group *group, const struct call *call, const void *in, void *out,
                      colld_request **request) {
    const struct layout *from = &call->sides[SIDE_IN];
    const struct layout *to = &call->sides[SIDE_OUT];
    size_t count = from->count;
    colld_type type = call->type;
    switch (call->collective) {
    case BCAST:
        return colld_bcast(group, out ? out : (void *)in, count, type, call->root, request);
    case REDUCE:
        return colld_reduce(group, in, out, count, type, call->op, call->root, request);
    case ALLREDUCE:
        return colld_allreduce(group, in, out, count, type, call->op, request);
    case GATHER:
        return colld_gather(group, in, out, count, type, call->root, request);
    case GATHERV:
        return colld_gatherv(group, in, count, out, to->counts, to->displacements, type, call->root,
                             request);
    case SCATTER:
        return colld_scatter(group, in, out, count, type, call->root, request);
    case SCATTERV:
        return colld_scatterv(group, in, from->counts, from->displacements, out, to->count, type,
                              call->root, request);
    case ALLGATHER:
        return colld_allgather(group, in, out, count, type, request);
    case ALLGATHERV:
        return colld_allgatherv(group, in, out, to->counts, to->displacements, type, request);
    case ALLTOALL:
        return colld_alltoall(group, in, out, count, type, request);
    case ALLTOALLV:
        return colld_alltoallv(group, in, from->counts, from->displacements, out, to->counts,
                               to->displacements, type, request);
    case ALLTOALLW:
        return colld_alltoallw(group, in, from->counts, from->displacements, from->types, out,
                               to->counts, to->displacements, to->types, request);
    case REDUCE_SCATTER:
        return colld_reduce_scatter(group, in, out, from->counts, type, call->op, request);
    case REDUCE_SCATTER_BLOCK:
        return colld_reduce_scatter_block(group, in, out, count, type, call->op, request);
    case SCAN:
        return colld_scan(group, in, out, count, type, call->op, request);
    case EXSCAN:
        return colld_exscan(group, in, out, count, type, call->op, request);
    default:
        return colld_barrier(group, request);
    }
}
