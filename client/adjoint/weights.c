#include "client/adjoint/weights.h"

#include <math.h>

/* The order of colld's own min and max: a NaN beats any number, and -0 lies below +0. */
static bool beats(colld_op op, double a, double b) {
    if (isnan(a) || isnan(b))
        return !isnan(b);
    if (a == b)
        return !signbit(a) != !signbit(b) && (signbit(a) != 0) == (op == COLLD_MIN);
    return (a < b) == (op == COLLD_MIN);
}

/* `lower` and `higher` are the reductions over those ranks, or NULL where none count. */
static double weight_of(const struct collective_record *record, const void *lower,
                        const void *higher, size_t i) {
    colld_type type = record->call.type;
    colld_op op = record->call.op;
    if (op == COLLD_PRODUCT)
        return (lower ? element_get(type, lower, i) : 1) *
               (higher ? element_get(type, higher, i) : 1);
    double own = element_get(type, record->weights, i);
    return (!lower || beats(op, own, element_get(type, lower, i))) &&
           (!higher || !beats(op, element_get(type, higher, i), own));
}

colld_status weights_prepare(struct collective_record *record) {
    if (record->weights_are_ready)
        return COLLD_OK;
    colld_ad *ad = record->base.ad;
    const struct call *call = &record->call;
    size_t count = collective_operands(record);
    char *lower = session_scratch(ad, 2 * record->packed_bytes[SIDE_IN]);
    if (!lower)
        return COLLD_ERR_RESOURCE;
    char *higher = lower + record->packed_bytes[SIDE_IN];

    bool counts_higher = call->collective != SCAN && call->collective != EXSCAN;
    colld_status status =
        colld_exscan(ad->group, record->weights, lower, count, call->type, call->op, NULL);
    if (status == COLLD_OK && counts_higher && (status = session_meet(ad)) == COLLD_OK)
        status = colld_exscan(ad->channels[CHANNEL_DESCENDING], record->weights, higher, count,
                              call->type, call->op, NULL);
    if (status != COLLD_OK)
        return status;

    for (size_t i = 0; i < count; i++)
        element_set(call->type, record->weights, i,
                    weight_of(record, ad->rank > 0 ? lower : NULL,
                              counts_higher && ad->rank < ad->size - 1 ? higher : NULL, i));
    record->weights_are_ready = true;
    return COLLD_OK;
}
