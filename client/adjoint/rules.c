/* Each collective is linear once its weights are known. Its tangent is then the same call with a
 * sum. Its reverse sends the output's adjoint through the transposed call into scratch memory,
 * zeroes that adjoint, and adds the scratch to the input's. In that order it holds in place too.
 * What a rank would only send to itself takes a shorter way. */
#include "client/adjoint/rules.h"

#include "client/adjoint/errors.h"
#include "client/adjoint/scans.h"
#include "client/adjoint/weights.h"

#include <stdlib.h>

/* From here, a copy of a block costs more than making a record without it. */
enum { LARGE_BLOCK_BYTES = 16 << 10 };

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

/* The root's own adjoint is a term of the sum, so nothing is left to add. */
static colld_status reverse_bcast(const struct collective_record *record, void *in, void *out) {
    struct call reduce = transpose_of(record);
    colld_status status = call_run(record->base.ad->group, &reduce, in ? in : out, in, NULL);
    zero_output(record, out);
    return status;
}

static void hand_over(colld_type type, void *in, void *out, size_t count) {
    elements_add(type, in, out, count);
    elements_zero(type, out, count);
}

/* The root's adjoint is sent from where it is. */
static colld_status reverse_reduce_at_root(const struct collective_record *record, void *in,
                                           void *out) {
    struct call bcast = transpose_of(record);
    size_t count = collective_operands(record);
    colld_status status = call_run(record->base.ad->group, &bcast, out, out, NULL);
    if (record->weights)
        elements_weigh(bcast.type, out, out, record->weights, count);
    if (!record->base.in_place)
        hand_over(bcast.type, in, out, count);
    return status;
}

/* The input's adjoint joins the sum as part of this rank's own block, and then receives it. */
static colld_status reverse_allgather(const struct collective_record *record, void *in, void *out) {
    const colld_ad *ad = record->base.ad;
    struct call reduce = transpose_of(record);
    elements_add(reduce.type, at(out, (size_t)ad->rank * record->packed_bytes[SIDE_IN]), in,
                 collective_operands(record));
    colld_status status = call_run(ad->group, &reduce, out, in, NULL);
    zero_output(record, out);
    return status;
}

static struct block own_block(const struct collective_record *record, enum side side) {
    return collective_block(record, side,
                            record->call.sides[side].counts ? record->base.ad->rank : 0);
}

/* Only with listed blocks can one rank leave its own out. */
static bool can_keep_own_block(const struct collective_record *record) {
    const struct call *call = &record->call;
    int rank = record->base.ad->rank;
    bool is_listed = call->sides[SIDE_IN].counts || call->sides[SIDE_OUT].counts;
    if (!is_listed || shapes[call->collective].reduces || call->collective == ALLGATHERV ||
        !call_holds(call, SIDE_IN, rank) || !call_holds(call, SIDE_OUT, rank))
        return false;
    struct block own = own_block(record, SIDE_IN);
    return elements_bytes(own.type, own.count) >= LARGE_BLOCK_BYTES;
}

static colld_status reverse_keeping_own_block(const struct collective_record *record, void *in,
                                              void *out) {
    size_t *arrays = malloc(SLICE_ARRAYS * (size_t)record->base.ad->size * sizeof *arrays);
    if (!arrays)
        return ad_out_of_memory();
    struct collective_record rest = collective_without_own_block(record, arrays);
    colld_status status = reverse_through_scratch(&rest, in, out);
    free(arrays);
    struct block own = own_block(record, SIDE_IN);
    hand_over(own.type, at(in, own.offset), at(out, own_block(record, SIDE_OUT).offset), own.count);
    return status;
}

static void divide_output(const struct collective_record *record, void *out) {
    const colld_ad *ad = record->base.ad;
    const struct call *call = &record->call;
    int terms = is_scan(call) ? ad->rank + (call->collective == SCAN) : ad->size;
    elements_divide(call->type, out, record->packed_bytes[SIDE_OUT] / element_bytes(call->type),
                    terms);
}

static colld_status reverse_at_once(const struct collective_record *record, void *in, void *out) {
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
    if (call->collective == REDUCE && call->root == record->base.ad->rank)
        return reverse_reduce_at_root(record, in, out);
    bool is_apart = !record->base.in_place;
    if (is_apart && call->collective == ALLGATHER)
        return reverse_allgather(record, in, out);
    if (is_apart && can_keep_own_block(record))
        return reverse_keeping_own_block(record, in, out);
    return reverse_through_scratch(record, in, out);
}

static colld_status reverse_in_slices(const struct collective_record *record, void *in, void *out) {
    size_t length = record->slice_length;
    size_t *arrays = malloc(SLICE_ARRAYS * (size_t)record->base.ad->size * sizeof *arrays);
    colld_status status = arrays ? COLLD_OK : ad_out_of_memory();
    size_t count = record->call.sides[SIDE_IN].count;
    for (size_t done = 0; done < count && status == COLLD_OK; done += length) {
        struct collective_record slice =
            collective_slice(record, count - done < length ? count - done : length, arrays);
        size_t offset = done * element_bytes(record->call.type);
        status = reverse_at_once(&slice, at(in, offset), at(out, offset));
    }
    free(arrays);
    return status;
}

colld_status collective_reverse(colld_record *base, void *in, void *out) {
    struct collective_record *record = (struct collective_record *)base;
    if (record->slice_length > 0)
        return reverse_in_slices(record, in, out);
    colld_status status = record->weights ? weights_prepare(record) : COLLD_OK;
    return status == COLLD_OK ? reverse_at_once(record, in, out) : status;
}
