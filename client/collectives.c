/* The public collectives. Each only describes its buffers. */
#include "client/request.h"

static colld_status equal_blocks(colld_group *group, enum collective collective, const void *in,
                                 void *out, size_t count, colld_type type, colld_op op, int root,
                                 colld_request **request) {
    struct arguments arguments = {
        collective, type, op, root,
        .sides = {{.data = in, .count = count}, {.data = out, .count = count}}};
    return request_submit(group, &arguments, request);
}

static struct buffer_arguments one_block(const void *data, size_t count) {
    return (struct buffer_arguments){.data = data, .count = count};
}

static struct buffer_arguments blocks(const void *data, const size_t *counts,
                                      const size_t *displacements) {
    return (struct buffer_arguments){
        .data = data, .counts = counts, .displacements = displacements};
}

colld_status colld_barrier(colld_group *group, colld_request **request) {
    return equal_blocks(group, COLL_BARRIER, NULL, NULL, 0, COLLD_BYTE, 0, 0, request);
}

colld_status colld_bcast(colld_group *group, void *buffer, size_t count, colld_type type, int root,
                         colld_request **request) {
    return equal_blocks(group, COLL_BCAST, buffer, buffer, count, type, 0, root, request);
}

colld_status colld_spread(colld_group *group, void *in, void *out, size_t count, colld_type type,
                          int root, colld_request **request) {
    struct arguments arguments = {COLL_BCAST, type, .root = root,
                                  .sides = {one_block(in, count), one_block(out, count)},
                                  .spreads = true};
    return request_submit(colld_pouring(group), &arguments, request);
}

colld_status colld_reduce(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, colld_op op, int root, colld_request **request) {
    return equal_blocks(group, COLL_REDUCE, in, out, count, type, op, root, request);
}

colld_status colld_allreduce(colld_group *group, const void *in, void *out, size_t count,
                             colld_type type, colld_op op, colld_request **request) {
    return equal_blocks(group, COLL_ALLREDUCE, in, out, count, type, op, 0, request);
}

colld_status colld_gather(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, int root, colld_request **request) {
    return equal_blocks(group, COLL_GATHER, in, out, count, type, 0, root, request);
}

colld_status colld_gatherv(colld_group *group, const void *in, size_t in_count, void *out,
                           const size_t *out_counts, const size_t *out_displacements,
                           colld_type type, int root, colld_request **request) {
    struct arguments arguments = {
        COLL_GATHERV, type, .root = root,
        .sides = {one_block(in, in_count), blocks(out, out_counts, out_displacements)}};
    return request_submit(group, &arguments, request);
}

colld_status colld_scatter(colld_group *group, const void *in, void *out, size_t count,
                           colld_type type, int root, colld_request **request) {
    return equal_blocks(group, COLL_SCATTER, in, out, count, type, 0, root, request);
}

colld_status colld_scatterv(colld_group *group, const void *in, const size_t *in_counts,
                            const size_t *in_displacements, void *out, size_t out_count,
                            colld_type type, int root, colld_request **request) {
    struct arguments arguments = {
        COLL_SCATTERV, type, .root = root,
        .sides = {blocks(in, in_counts, in_displacements), one_block(out, out_count)}};
    return request_submit(group, &arguments, request);
}

colld_status colld_allgather(colld_group *group, const void *in, void *out, size_t count,
                             colld_type type, colld_request **request) {
    return equal_blocks(group, COLL_ALLGATHER, in, out, count, type, 0, 0, request);
}

colld_status colld_allgatherv(colld_group *group, const void *in, void *out, const size_t *counts,
                              const size_t *displacements, colld_type type,
                              colld_request **request) {
    struct arguments arguments = {COLL_ALLGATHERV, type,
                                  .sides = {{.data = in}, blocks(out, counts, displacements)}};
    return request_submit(group, &arguments, request);
}

colld_status colld_alltoall(colld_group *group, const void *in, void *out, size_t count,
                            colld_type type, colld_request **request) {
    return equal_blocks(group, COLL_ALLTOALL, in, out, count, type, 0, 0, request);
}

colld_status colld_alltoallv(colld_group *group, const void *in, const size_t *in_counts,
                             const size_t *in_displacements, void *out, const size_t *out_counts,
                             const size_t *out_displacements, colld_type type,
                             colld_request **request) {
    struct arguments arguments = {COLL_ALLTOALLV, type,
                                  .sides = {blocks(in, in_counts, in_displacements),
                                            blocks(out, out_counts, out_displacements)}};
    return request_submit(group, &arguments, request);
}

colld_status colld_alltoallw(colld_group *group, const void *in, const size_t *in_counts,
                             const size_t *in_offsets, const colld_type *in_types, void *out,
                             const size_t *out_counts, const size_t *out_offsets,
                             const colld_type *out_types, colld_request **request) {
    struct arguments arguments = {
        COLL_ALLTOALLW, COLLD_BYTE,
        .sides = {blocks(in, in_counts, in_offsets), blocks(out, out_counts, out_offsets)}};
    arguments.sides[SIDE_IN].types = in_types;
    arguments.sides[SIDE_OUT].types = out_types;
    return request_submit(group, &arguments, request);
}

colld_status colld_reduce_scatter(colld_group *group, const void *in, void *out,
                                  const size_t *counts, colld_type type, colld_op op,
                                  colld_request **request) {
    struct arguments arguments = {COLL_REDUCE_SCATTER, type, op,
                                  .sides = {blocks(in, counts, NULL), {.data = out}}};
    return request_submit(group, &arguments, request);
}

colld_status colld_reduce_scatter_block(colld_group *group, const void *in, void *out, size_t count,
                                        colld_type type, colld_op op, colld_request **request) {
    return equal_blocks(group, COLL_REDUCE_SCATTER_BLOCK, in, out, count, type, op, 0, request);
}

colld_status colld_scan(colld_group *group, const void *in, void *out, size_t count,
                        colld_type type, colld_op op, colld_request **request) {
    return equal_blocks(group, COLL_SCAN, in, out, count, type, op, 0, request);
}

colld_status colld_exscan(colld_group *group, const void *in, void *out, size_t count,
                          colld_type type, colld_op op, colld_request **request) {
    return equal_blocks(group, COLL_EXSCAN, in, out, count, type, op, 0, request);
}
