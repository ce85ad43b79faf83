/* On each rank, a scan's tangent is `slope` times that of the rank before, plus `weight` times the
 * input's. That is an affine map, and a scan composes the maps: up the ranks for tangents, and down
 * them for adjoints. In a sum, both numbers are 1. */
#include "client/adjoint/scans.h"

/* Up to this total, an allgather costs less than a barrier and a scan. */
enum { GATHERED_BYTES = 128 << 10 };

struct map {
    double slope;
    double offset;
};

static void compose(const void *left, void *right, size_t count, void *context) {
    (void)context;
    const struct map *first = left;
    struct map *then = right;
    for (size_t i = 0; i < count; i++)
        then[i] = (struct map){first[i].slope == 0 ? 0 : weighted(then[i].slope, first[i].slope),
                               weighted(then[i].slope, first[i].offset) + then[i].offset};
}

static double slope_of(const struct collective_record *record, size_t i) {
    colld_type type = record->call.type;
    return record->factors ? element_get(type, record->factors, i)
                           : 1 - element_get(type, record->weights, i);
}

static double weigh(const struct collective_record *record, size_t i, double value) {
    return weighted(element_get(record->call.type, record->weights, i), value);
}

static colld_status scan_maps(colld_ad *ad, colld_group *group, enum collective collective,
                              struct map *maps, size_t count) {
    colld_status status =
        ad->compose ? COLLD_OK : colld_op_create(compose, NULL, sizeof *maps, false, &ad->compose);
    struct call scan = {collective, COLLD_FLOAT64, ad->compose, .sides[SIDE_IN].count = 2 * count};
    return status == COLLD_OK ? call_run(group, &scan, maps, maps, NULL) : status;
}

colld_status scan_tangent(const struct collective_record *record, const void *in, void *out) {
    colld_ad *ad = record->base.ad;
    colld_type type = record->call.type;
    size_t count = collective_operands(record);
    struct map *maps = session_scratch(ad, count * sizeof *maps);
    if (!maps)
        return COLLD_ERR_RESOURCE;
    for (size_t i = 0; i < count; i++)
        maps[i] = (struct map){slope_of(record, i), weigh(record, i, element_get(type, in, i))};
    colld_status status = scan_maps(ad, ad->group, record->call.collective, maps, count);
    for (size_t i = 0; out && i < count; i++)
        element_set(type, out, i, maps[i].offset);
    return status;
}

static colld_status reverse_weighted(const struct collective_record *record, void *in, void *out) {
    colld_ad *ad = record->base.ad;
    colld_type type = record->call.type;
    bool inclusive = record->call.collective == SCAN;
    size_t count = collective_operands(record);
    struct map *maps = session_scratch(ad, count * sizeof *maps);
    if (!maps)
        return COLLD_ERR_RESOURCE;
    for (size_t i = 0; i < count; i++) {
        double slope = slope_of(record, i);
        double own = out ? element_get(type, out, i) : 0;
        maps[i] = (struct map){slope, inclusive ? weighted(slope, own) : own};
    }
    colld_status status = scan_maps(ad, ad->channels[CHANNEL_DESCENDING], EXSCAN, maps, count);
    for (size_t i = 0; i < count; i++) {
        double own = inclusive && out ? element_get(type, out, i) : 0;
        double higher = ad->rank < ad->size - 1 ? maps[i].offset : 0;
        if (out)
            element_set(type, out, i, 0);
        element_set(type, in, i, element_get(type, in, i) + weigh(record, i, own + higher));
    }
    return status;
}

/* In a sum, each rank adds up the adjoints of the outputs from this rank's on. */
static int first_output(const struct collective_record *record) {
    return record->base.ad->rank + (record->call.collective == EXSCAN);
}

/* In place, and on rank 0 of an exscan. That has no output, and sends its input's adjoint, which no
 * rank uses. */
static colld_status reverse_sum(const struct collective_record *record, bool gathers, void *in,
                                void *out) {
    colld_ad *ad = record->base.ad;
    size_t count = collective_operands(record);
    size_t bytes = record->packed_bytes[SIDE_IN];
    char *scratch = session_scratch(ad, gathers ? bytes * (size_t)ad->size : bytes);
    if (!scratch)
        return COLLD_ERR_RESOURCE;
    struct call call = record->call;
    call.collective = gathers ? ALLGATHER : call.collective;
    call.op = COLLD_SUM;
    if (!gathers && out && in != out)
        return call_run(colld_pouring(ad->channels[CHANNEL_DESCENDING]), &call, out, in, NULL);
    colld_status status = call_run(gathers ? ad->group : ad->channels[CHANNEL_DESCENDING], &call,
                                   out ? out : in, scratch, NULL);
    if (status != COLLD_OK)
        return status;
    elements_zero(call.type, out, out ? count : 0);
    if (!gathers && first_output(record) < ad->size)
        elements_add(call.type, in, scratch, count);
    for (int rank = first_output(record); gathers && rank < ad->size; rank++)
        elements_add(call.type, in, scratch + (size_t)rank * bytes, count);
    return COLLD_OK;
}

colld_status scan_reverse(const struct collective_record *record, void *in, void *out) {
    const colld_ad *ad = record->base.ad;
    if (!record->weights && record->packed_bytes[SIDE_IN] * (size_t)ad->size <= GATHERED_BYTES)
        return reverse_sum(record, true, in, out);
    colld_status status = session_meet(ad);
    if (status != COLLD_OK)
        return status;
    return record->weights ? reverse_weighted(record, in, out)
                           : reverse_sum(record, false, in, out);
}
