/* Each collective is linear once its weights are known. Its tangent is then the same call with a
 * sum. Its reverse pours the output's adjoint into the input's, through the transposed call. Where
 * that cannot be, the call goes into scratch memory; then the output's adjoint is zeroed, and the
 * scratch is added to the input's. In that order it holds in place too. */
#include "client/adjoint/rules.h"

#include "client/adjoint/errors.h"
#include "client/adjoint/scans.h"
#include "client/adjoint/weights.h"

static bool is_scan(const struct call *call) {
    return call->collective == SCAN || call->collective == EXSCAN;
}

static char *at(void *buffer, size_t offset) {
    return buffer ? (char *)buffer + offset : NULL;
}

colld_status collective_tangent(colld_record *base, void *in, void *out) {
    struct collective_record *record = (struct collective_record *)base;
    if (!record->weights)
        return call_run(base->ad->group, &record->call, in, out, NULL);
    colld_status status = weights_prepare(record);
    if (status != COLLD_OK)
        return status;
    if (is_scan(&record->call))
        return scan_tangent(record, in, out);

    void *terms = session_scratch(base->ad, record->packed_bytes[SIDE_IN]);
    if (!terms)
        return COLLD_ERR_RESOURCE;
    struct call sum = record->call;
    sum.op = COLLD_SUM;
    elements_weigh(sum.type, terms, in, record->weights, collective_operands(record));
    return call_run(base->ad->group, &sum, terms, out, NULL);
}

static void zero_output(const struct collective_record *record, void *out) {
    for (int i = 0; i < collective_blocks(record, SIDE_OUT); i++) {
        struct block block = collective_block(record, SIDE_OUT, i);
        elements_zero(block.type, at(out, block.offset), block.count);
    }
}

static void take_output(const struct collective_record *record, char *packed, void *out) {
    for (int i = 0; i < collective_blocks(record, SIDE_OUT); i++) {
        struct block block = collective_block(record, SIDE_OUT, i);
        elements_take(block.type, packed, at(out, block.offset), block.count);
        packed += block.count * element_bytes(block.type);
    }
}

static void add_to_input(const struct collective_record *record, void *in, const char *packed) {
    for (int i = 0; i < collective_blocks(record, SIDE_IN); i++) {
        struct block block = collective_block(record, SIDE_IN, i);
        elements_add(block.type, at(in, block.offset), packed, block.count);
        packed += block.count * element_bytes(block.type);
    }
}

static struct call transpose_of(const struct collective_record *record) {
    const struct call *call = &record->call;
    struct call transpose = {shapes[call->collective].transpose,
                             call->type,
                             COLLD_SUM,
                             call->root,
                             {call->sides[SIDE_OUT], call->sides[SIDE_IN]}};
    transpose.sides[SIDE_OUT].displacements = record->packed_displacements;
    return transpose;
}

/* Leaves the output's adjoint zero, and what it contributes to the input's packed in `scratch`. */
static colld_status transport(const struct collective_record *record, void *out, char *scratch) {
    colld_group *group = record->base.ad->group;
    struct call transpose = transpose_of(record);
    if (transpose.collective == REDUCE_SCATTER) { /* It has no displacements. */
        char *packed = scratch + session_second_buffer(record->packed_bytes[SIDE_IN]);
        take_output(record, packed, out);
        return call_run(group, &transpose, packed, scratch, NULL);
    }
    if (transpose.collective == BCAST && out) { /* Its root sends from the one buffer. */
        take_output(record, scratch, out);
        return call_run(group, &transpose, scratch, scratch, NULL);
    }
    colld_status status =
        call_run(group, &transpose, at(out, record->starts[SIDE_OUT]), scratch, NULL);
    zero_output(record, out);
    return status;
}

static colld_status reverse_through_scratch(const struct collective_record *record, void *in,
                                            void *out) {
    const struct call *call = &record->call;
    size_t bytes = record->packed_bytes[SIDE_IN];
    if (call->collective == ALLGATHERV)
        bytes = session_second_buffer(bytes) + record->packed_bytes[SIDE_OUT];
    char *scratch = session_scratch(record->base.ad, bytes);
    colld_status status = scratch ? transport(record, out, scratch) : COLLD_ERR_RESOURCE;
    if (status != COLLD_OK)
        return status;
    if (record->weights)
        elements_weigh(call->type, scratch, scratch, record->weights, collective_operands(record));
    add_to_input(record, in, scratch);
    return COLLD_OK;
}

/* The root's own adjoint is a term of the sum, which it gets in place. */
static colld_status reverse_bcast(const struct collective_record *record, void *in, void *out) {
    colld_group *group = record->base.ad->group;
    struct call reduce = transpose_of(record);
    return call_run(in ? group : colld_pouring(group), &reduce, in ? in : out, in, NULL);
}

/* The root's adjoint is sent from where it is. */
static colld_status reverse_reduce_in_place(const struct collective_record *record, void *both) {
    struct call bcast = transpose_of(record);
    colld_status status = call_run(record->base.ad->group, &bcast, both, both, NULL);
    if (record->weights)
        elements_weigh(bcast.type, both, both, record->weights, collective_operands(record));
    return status;
}

/* A reduce-scatter has no displacements. */
static bool is_packed(const struct layout *layout, int size) {
    size_t next = 0;
    for (int i = 0; i < size; next += layout->counts[i++])
        if (layout->counts[i] > 0 && layout->displacements[i] != next)
            return false;
    return true;
}

static bool can_pour(const struct collective_record *record) {
    const struct call *call = &record->call;
    return !record->weights && !record->base.in_place && call->collective != ALLTOALLW &&
           call->collective != BARRIER &&
           (call->collective != ALLGATHERV ||
            is_packed(&call->sides[SIDE_OUT], record->base.ad->size));
}

static colld_status pour(const struct collective_record *record, void *in, void *out) {
    colld_group *group = record->base.ad->group;
    struct call transpose = transpose_of(record);
    if (transpose.collective == BCAST)
        return colld_spread(group, out, in, collective_operands(record), transpose.type,
                            transpose.root, NULL);
    transpose.sides[SIDE_OUT] = record->call.sides[SIDE_IN];
    return call_run(colld_pouring(group), &transpose, out, in, NULL);
}

static void divide_output(const struct collective_record *record, void *out) {
    const colld_ad *ad = record->base.ad;
    const struct call *call = &record->call;
    int terms = is_scan(call) ? ad->rank + (call->collective == SCAN) : ad->size;
    elements_divide(call->type, out, record->packed_bytes[SIDE_OUT] / element_bytes(call->type),
                    terms);
}

static colld_status reverse_with_weights_ready(const struct collective_record *record, void *in,
                                               void *out) {
    const struct call *call = &record->call;
    if (call->op == COLLD_AVERAGE)
        divide_output(record, out);
    if (is_scan(call))
        return scan_reverse(record, in, out);
    if (record->base.in_place && !record->weights &&
        shapes[call->collective].transpose == call->collective) {
        /* It is its own adjoint. An average is a sum by now, as on ranks that were not in place. */
        struct call sum = *call;
        sum.op = COLLD_SUM;
        return call_run(record->base.ad->group, &sum, out, out, NULL);
    }
    if (call->collective == BCAST)
        return reverse_bcast(record, in, out);
    if (call->collective == REDUCE && record->base.in_place)
        return reverse_reduce_in_place(record, out);
    /* A call whose input blocks overlapped is refused, with nothing started. */
    colld_status status = can_pour(record) ? pour(record, in, out) : COLLD_ERR_INVALID;
    return status == COLLD_ERR_INVALID ? reverse_through_scratch(record, in, out) : status;
}

colld_status collective_reverse(colld_record *base, void *in, void *out) {
    struct collective_record *record = (struct collective_record *)base;
    colld_status status = record->weights ? weights_prepare(record) : COLLD_OK;
    return status == COLLD_OK ? reverse_with_weights_ready(record, in, out) : status;
}
