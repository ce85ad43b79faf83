/* On each rank, a scan's tangent is `slope` times that of the rank before, plus `weight` times the
 * input's. That is an affine map, and a scan composes the maps: up the ranks for tangents, and down
 * them for adjoints. In a sum, both numbers are 1. */
#include "client/adjoint/scans.h"

/* Up to these totals an allgather costs less than a barrier and a scan: anywhere, and between
 * nodes. */
enum { TINY_BYTES = 1 << 10, GATHERED_BYTES = 128 << 10 };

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

static size_t total_bytes(const struct collective_record *record) {
    return record->packed_bytes[SIDE_IN] * (size_t)record->base.ad->size;
}

/* No other rank needs rank 0's term. It is left out, unless that costs more than sending it. */
static colld_status gather_terms(const struct collective_record *record, const void *own,
                                 char **terms) {
    colld_ad *ad = record->base.ad;
    size_t size = (size_t)ad->size, count = collective_operands(record);
    size_t *counts = session_scratch(ad, 2 * size * sizeof *counts + total_bytes(record));
    if (!counts)
        return COLLD_ERR_RESOURCE;
    size_t *displacements = counts + size;
    *terms = (char *)(displacements + size);
    if (total_bytes(record) <= TINY_BYTES)
        return colld_allgather(ad->group, own, *terms, count, record->call.type, NULL);
    for (size_t rank = 0; rank < size; rank++) {
        counts[rank] = rank > 0 ? count : 0;
        displacements[rank] = rank * count;
    }
    return colld_allgatherv(ad->group, own, *terms, counts, displacements, record->call.type, NULL);
}

/* Rank 0 of an exscan has no output, and any term will do for it. */
static colld_status sum_by_gathering(const struct collective_record *record, void *in, void *out) {
    const colld_ad *ad = record->base.ad;
    colld_type type = record->call.type;
    size_t count = collective_operands(record);
    char *terms;
    colld_status status = gather_terms(record, out ? out : in, &terms);
    if (status != COLLD_OK)
        return status;
    if (first_output(record) == 0)
        elements_take(type, terms, out, count);
    else
        elements_zero(type, out, out ? count : 0);
    for (int rank = first_output(record); rank < ad->size; rank++)
        elements_add(type, in, terms + (size_t)rank * record->packed_bytes[SIDE_IN], count);
    return COLLD_OK;
}

/* In place, the sum replaces the adjoint. An exscan has no sum for its last rank, and no output on
 * its first, whose term no rank uses. */
static colld_status sum_by_descending(const struct collective_record *record, void *in, void *out) {
    colld_ad *ad = record->base.ad;
    colld_group *descending = ad->channels[CHANNEL_DESCENDING];
    size_t count = collective_operands(record);
    struct call call = record->call;
    call.op = COLLD_SUM;
    if (in == out) {
        colld_status status = call_run(descending, &call, out, in, NULL);
        elements_zero(call.type, out, first_output(record) == ad->size ? count : 0);
        return status;
    }
    void *term = out ? out : session_scratch(ad, record->packed_bytes[SIDE_IN]);
    if (!term)
        return COLLD_ERR_RESOURCE;
    elements_zero(call.type, term, out ? 0 : count);
    return call_run(colld_pouring(descending), &call, term, in, NULL);
}

colld_status scan_reverse(const struct collective_record *record, void *in, void *out) {
    const colld_ad *ad = record->base.ad;
    size_t most = colld_node_count(ad->group) > 1 ? GATHERED_BYTES : TINY_BYTES;
    if (!record->weights && total_bytes(record) <= most)
        return sum_by_gathering(record, in, out);
    colld_status status = session_meet(ad);
    if (status != COLLD_OK)
        return status;
    return (record->weights ? reverse_weighted : sum_by_descending)(record, in, out);
}
