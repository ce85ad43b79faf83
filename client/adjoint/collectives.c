/* The recorded collectives. Each only describes its buffers. */
#include "client/adjoint/collective.h"
#include "client/adjoint/request.h"

static colld_status run_plain(const struct collective_record *record, const void *in, void *out,
                              colld_ad_request **request) {
    colld_ad *ad = record->base.ad;
    colld_request **plain;
    colld_status status = request_prepare(ad, request, &plain);
    if (status != COLLD_OK)
        return status;
    session_enter(ad, record->base.key, plain == NULL);
    status = call_run(ad->group, &record->call, in, out, plain);
    session_leave(ad);
    if (status == COLLD_OK)
        ad->recorded++;
    else
        watch_take_back_collective(&ad->watch);
    return request_started(ad, request, status);
}

static colld_status record_call(colld_ad *ad, const struct call *call, const void *in, void *out,
                                colld_record **record, colld_ad_request **request) {
    struct collective_record *made = NULL;
    struct delivery delivery;
    colld_status status =
        request_check_call(shapes[call->collective].function, ad, call->type, record, request);
    if (status == COLLD_OK)
        status = collective_record_create(ad, call, in, out, &made);
    if (status == COLLD_OK)
        status = delivery_init(&delivery, &made->base, record, in, out);
    return status == COLLD_OK ? delivery_finish(&delivery, run_plain(made, in, out, request))
                              : status;
}

static colld_status equal_blocks(colld_ad *ad, enum collective collective, const void *in,
                                 void *out, size_t count, colld_type type, colld_op op, int root,
                                 colld_record **record, colld_ad_request **request) {
    struct call call = {collective, type, op, root, {{.count = count}, {.count = count}}};
    return record_call(ad, &call, in, out, record, request);
}

static struct layout listed(const size_t *counts, const size_t *displacements,
                            const colld_type *types) {
    return (struct layout){0, counts, displacements, types};
}

colld_status colld_ad_barrier(colld_ad *ad, colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, BARRIER, NULL, NULL, 0, COLLD_FLOAT64, 0, 0, record, request);
}

colld_status colld_ad_bcast(colld_ad *ad, void *buffer, size_t count, colld_type type, int root,
                            colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, BCAST, buffer, buffer, count, type, 0, root, record, request);
}

colld_status colld_ad_reduce(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             colld_op op, int root, colld_record **record,
                             colld_ad_request **request) {
    return equal_blocks(ad, REDUCE, in, out, count, type, op, root, record, request);
}

colld_status colld_ad_allreduce(colld_ad *ad, const void *in, void *out, size_t count,
                                colld_type type, colld_op op, colld_record **record,
                                colld_ad_request **request) {
    return equal_blocks(ad, ALLREDUCE, in, out, count, type, op, 0, record, request);
}

colld_status colld_ad_gather(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             int root, colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, GATHER, in, out, count, type, 0, root, record, request);
}

colld_status colld_ad_gatherv(colld_ad *ad, const void *in, size_t in_count, void *out,
                              const size_t *out_counts, const size_t *out_displacements,
                              colld_type type, int root, colld_record **record,
                              colld_ad_request **request) {
    struct call call = {
        GATHERV, type, .root = root,
        .sides = {{.count = in_count}, listed(out_counts, out_displacements, NULL)}};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_scatter(colld_ad *ad, const void *in, void *out, size_t count,
                              colld_type type, int root, colld_record **record,
                              colld_ad_request **request) {
    return equal_blocks(ad, SCATTER, in, out, count, type, 0, root, record, request);
}

colld_status colld_ad_scatterv(colld_ad *ad, const void *in, const size_t *in_counts,
                               const size_t *in_displacements, void *out, size_t out_count,
                               colld_type type, int root, colld_record **record,
                               colld_ad_request **request) {
    struct call call = {SCATTERV, type, .root = root,
                        .sides = {listed(in_counts, in_displacements, NULL), {.count = out_count}}};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_allgather(colld_ad *ad, const void *in, void *out, size_t count,
                                colld_type type, colld_record **record,
                                colld_ad_request **request) {
    return equal_blocks(ad, ALLGATHER, in, out, count, type, 0, 0, record, request);
}

colld_status colld_ad_allgatherv(colld_ad *ad, const void *in, void *out, const size_t *counts,
                                 const size_t *displacements, colld_type type,
                                 colld_record **record, colld_ad_request **request) {
    struct call call = {ALLGATHERV, type, .sides[SIDE_OUT] = listed(counts, displacements, NULL)};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_alltoall(colld_ad *ad, const void *in, void *out, size_t count,
                               colld_type type, colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, ALLTOALL, in, out, count, type, 0, 0, record, request);
}

colld_status colld_ad_alltoallv(colld_ad *ad, const void *in, const size_t *in_counts,
                                const size_t *in_displacements, void *out, const size_t *out_counts,
                                const size_t *out_displacements, colld_type type,
                                colld_record **record, colld_ad_request **request) {
    struct call call = {ALLTOALLV, type,
                        .sides = {listed(in_counts, in_displacements, NULL),
                                  listed(out_counts, out_displacements, NULL)}};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_alltoallw(colld_ad *ad, const void *in, const size_t *in_counts,
                                const size_t *in_offsets, const colld_type *in_types, void *out,
                                const size_t *out_counts, const size_t *out_offsets,
                                const colld_type *out_types, colld_record **record,
                                colld_ad_request **request) {
    struct call call = {ALLTOALLW, COLLD_FLOAT64,
                        .sides = {listed(in_counts, in_offsets, in_types),
                                  listed(out_counts, out_offsets, out_types)}};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_reduce_scatter(colld_ad *ad, const void *in, void *out, const size_t *counts,
                                     colld_type type, colld_op op, colld_record **record,
                                     colld_ad_request **request) {
    struct call call = {REDUCE_SCATTER, type, op, .sides[SIDE_IN] = listed(counts, NULL, NULL)};
    return record_call(ad, &call, in, out, record, request);
}

colld_status colld_ad_reduce_scatter_block(colld_ad *ad, const void *in, void *out, size_t count,
                                           colld_type type, colld_op op, colld_record **record,
                                           colld_ad_request **request) {
    return equal_blocks(ad, REDUCE_SCATTER_BLOCK, in, out, count, type, op, 0, record, request);
}

colld_status colld_ad_scan(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                           colld_op op, colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, SCAN, in, out, count, type, op, 0, record, request);
}

colld_status colld_ad_exscan(colld_ad *ad, const void *in, void *out, size_t count, colld_type type,
                             colld_op op, colld_record **record, colld_ad_request **request) {
    return equal_blocks(ad, EXSCAN, in, out, count, type, op, 0, record, request);
}
