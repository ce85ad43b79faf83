/* The record of a collective. */
#pragma once

#include "client/adjoint/call.h"
#include "client/adjoint/elements.h"

struct collective_record {
    colld_record base;
    struct call call; /* Complete on both sides, and with arrays of its own. */

    /* A buffer's blocks can be packed: laid back to back, in the order of the ranks. */
    const size_t *packed_displacements; /* The input's, if its blocks are listed. */
    size_t packed_bytes[SIDES];
    size_t starts[SIDES]; /* In place, a single block may lie inside the other buffer. */

    /* NULL but for a product, min or max. See weights.h. */
    void *weights;
    void *factors;
    bool weights_are_ready;
};

/* Checks what the plain call would not refuse, or would refuse too late. */
colld_status collective_record_create(colld_ad *ad, const struct call *call, const void *in,
                                      const void *out, struct collective_record **record);

struct block {
    size_t offset; /* In bytes. */
    size_t count;
    colld_type type;
};

/* Equal blocks count as one, and a buffer that this rank does not hold has none. */
static inline int collective_blocks(const struct collective_record *record, enum side side) {
    const colld_ad *ad = record->base.ad;
    if (!call_holds(&record->call, side, ad->rank))
        return 0;
    return record->call.sides[side].counts ? ad->size : 1;
}

static inline struct block collective_block(const struct collective_record *record, enum side side,
                                            int index) {
    const struct call *call = &record->call;
    const struct layout *layout = &call->sides[side];
    if (!layout->counts) {
        bool is_one = shapes[call->collective].sides[side].blocks == ONE_BLOCK;
        size_t blocks = is_one ? 1 : (size_t)record->base.ad->size;
        return (struct block){record->starts[side], size_product(layout->count, blocks),
                              call->type};
    }
    size_t displacement = layout->counts[index] > 0 ? layout->displacements[index] : 0;
    if (layout->types)
        return (struct block){displacement, layout->counts[index], layout->types[index]};
    return (struct block){elements_bytes(call->type, displacement), layout->counts[index],
                          call->type};
}

/* The elements of a reduction's input. */
static inline size_t collective_operands(const struct collective_record *record) {
    return record->packed_bytes[SIDE_IN] / element_bytes(record->call.type);
}
