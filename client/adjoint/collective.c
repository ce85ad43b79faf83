#include "client/adjoint/collective.h"

#include "client/adjoint/errors.h"
#include "client/adjoint/rules.h"

#include <string.h>

static const struct record_kind collective_kind = {
    FAMILY_COLLECTIVE, .rules = {collective_tangent, collective_reverse}};

static bool is_weighted(const struct call *call) {
    return shapes[call->collective].reduces && call->op != COLLD_SUM && call->op != COLLD_AVERAGE;
}

static bool has_factors(const struct call *call) {
    return call->op == COLLD_PRODUCT && (call->collective == SCAN || call->collective == EXSCAN);
}

static colld_status check_operation(const struct call *call) {
    if (!is_weighted(call) || call->op == COLLD_PRODUCT || call->op == COLLD_MIN ||
        call->op == COLLD_MAX)
        return COLLD_OK;
    return ad_error(COLLD_ERR_INVALID,
                    "%s: operation %d has no derivative; there are rules for COLLD_SUM, "
                    "COLLD_AVERAGE, COLLD_PRODUCT, COLLD_MIN and COLLD_MAX",
                    shapes[call->collective].function, call->op);
}

static colld_status check_arrays(const struct call *call, enum side side, int size) {
    const struct shape *shape = &shapes[call->collective];
    const struct layout *layout = &call->sides[side];
    if (!layout->counts || (!layout->displacements && !shape->reduces) ||
        (!layout->types && call->collective == ALLTOALLW))
        return ad_error(COLLD_ERR_INVALID, "%s: an array that describes the %s is NULL",
                        shape->function, side == SIDE_IN ? "input" : "output");
    for (int i = 0; layout->types && i < size; i++)
        if (layout->counts[i] > 0 &&
            elements_check_type(shape->function, layout->types[i]) != COLLD_OK)
            return COLLD_ERR_INVALID;
    return COLLD_OK;
}

/* Drops the arguments that the plain call ignores, and fills in those that it implies. */
static colld_status complete(struct call *call, const colld_ad *ad, bool in_place) {
    const struct shape *shape = &shapes[call->collective];
    if (in_place && shape->sides[SIDE_IN].blocks == shape->sides[SIDE_OUT].blocks)
        call->sides[SIDE_IN] = call->sides[SIDE_OUT];
    for (enum side side = 0; side < SIDES; side++) {
        if (shape->sides[side].blocks != LISTED_BLOCKS)
            continue;
        if (!call_holds(call, side, ad->rank)) {
            call->sides[side] = (struct layout){0};
            continue;
        }
        if (check_arrays(call, side, ad->size) != COLLD_OK)
            return COLLD_ERR_INVALID;
        if (shape->sides[!side].blocks == ONE_BLOCK &&
            (in_place || shape->sides[side].holders == ALL))
            call->sides[!side].count = call->sides[side].counts[ad->rank];
    }
    return check_operation(call);
}

static size_t weights_bytes(const struct call *call, int size) {
    if (!is_weighted(call))
        return 0;
    const struct layout *layout = &call->sides[SIDE_IN];
    bool is_one = shapes[call->collective].sides[SIDE_IN].blocks == ONE_BLOCK;
    size_t count = 0;
    for (int i = 0; i < (is_one ? 1 : size); i++)
        count = size_sum(count, layout->counts ? layout->counts[i] : layout->count);
    return elements_bytes(call->type, count);
}

/* The arrays and the weights follow the record. An array of types takes the room of any other. */
static size_t record_bytes(const struct call *call, int size) {
    size_t arrays = call->sides[SIDE_IN].counts != NULL;
    for (enum side side = 0; side < SIDES; side++) {
        const struct layout *layout = &call->sides[side];
        arrays += !!layout->counts + !!layout->displacements + !!layout->types;
    }
    return size_sum(sizeof(struct collective_record) + arrays * (size_t)size * sizeof(size_t),
                    size_product(weights_bytes(call, size), has_factors(call) ? 2 : 1));
}

static const void *keep(size_t **room, const void *array, size_t item_bytes, int size) {
    if (!array)
        return NULL;
    const void *copy = memcpy(*room, array, (size_t)size * item_bytes);
    *room += size;
    return copy;
}

static void pack_displacements(const struct layout *layout, size_t *packed, int size) {
    size_t next = 0;
    for (int i = 0; i < size; i++) {
        packed[i] = next;
        next += layout->counts[i] * (layout->types ? element_bytes(layout->types[i]) : 1);
    }
}

/* Returns the room that is left. */
static void *keep_arrays(struct collective_record *record, int size) {
    size_t *room = (size_t *)(record + 1);
    for (enum side side = 0; side < SIDES; side++) {
        struct layout *layout = &record->call.sides[side];
        layout->counts = keep(&room, layout->counts, sizeof(size_t), size);
        layout->displacements = keep(&room, layout->displacements, sizeof(size_t), size);
        layout->types = keep(&room, layout->types, sizeof(colld_type), size);
    }
    struct layout *input = &record->call.sides[SIDE_IN];
    if (!input->counts)
        return room;
    pack_displacements(input, room, size);
    record->packed_displacements = room;
    if (!input->displacements)
        input->displacements = room;
    return room + size;
}

static void measure(struct collective_record *record, enum side side) {
    size_t *extent = &record->base.extents[side];
    for (int i = 0; i < collective_blocks(record, side); i++) {
        struct block block = collective_block(record, side, i);
        size_t bytes = elements_bytes(block.type, block.count);
        size_t end = size_sum(block.offset, bytes);
        record->packed_bytes[side] = size_sum(record->packed_bytes[side], bytes);
        *extent = end > *extent ? end : *extent;
    }
}

/* Both sides become the one buffer. In a gather or a scatter, this rank's block is in its place. */
static void overlay(struct collective_record *record) {
    const struct call *call = &record->call;
    const struct shape *shape = &shapes[call->collective];
    size_t *extents = record->base.extents;
    enum side many = shape->sides[SIDE_OUT].blocks == ONE_BLOCK ? SIDE_IN : SIDE_OUT;
    extents[!many] = extents[many];
    if (shape->reduces || shape->sides[!many].blocks != ONE_BLOCK)
        return;
    int rank = record->base.ad->rank;
    record->starts[!many] = call->sides[many].counts ? collective_block(record, many, rank).offset
                                                     : (size_t)rank * record->packed_bytes[!many];
}

static void keep_input(struct collective_record *record, char *room, const void *in) {
    size_t count = collective_operands(record);
    record->weights = room;
    elements_copy(record->call.type, room, in, count);
    if (has_factors(&record->call)) {
        record->factors = room + record->packed_bytes[SIDE_IN];
        elements_copy(record->call.type, record->factors, in, count);
    }
}

colld_status collective_record_create(colld_ad *ad, const struct call *call, const void *in,
                                      const void *out, struct collective_record **record) {
    const char *function = shapes[call->collective].function;
    bool in_place =
        in == out && call_holds(call, SIDE_IN, ad->rank) && call_holds(call, SIDE_OUT, ad->rank);
    struct call whole = *call;
    colld_status status = complete(&whole, ad, in_place);
    if (status != COLLD_OK)
        return status;
    if (!in && weights_bytes(&whole, ad->size) > 0)
        return ad_null(function, "in");
    struct collective_record *made =
        record_create(ad, &collective_kind, function, record_bytes(&whole, ad->size));
    if (!made)
        return COLLD_ERR_RESOURCE;

    *made = (struct collective_record){made->base, .call = whole};
    made->base.in_place = in_place;
    record_number_next(&made->base);
    void *room = keep_arrays(made, ad->size);
    measure(made, SIDE_IN);
    measure(made, SIDE_OUT);
    if (in_place)
        overlay(made);
    if (is_weighted(&whole))
        keep_input(made, room, in);
    *record = made;
    return COLLD_OK;
}
