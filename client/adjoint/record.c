#include "client/adjoint/record.h"

#include "client/adjoint/errors.h"

#include <inttypes.h>
#include <stdlib.h>

void *record_create(colld_ad *ad, const struct record_kind *kind, const char *function,
                    size_t bytes) {
    colld_record *record = bytes <= PTRDIFF_MAX ? malloc(bytes) : NULL;
    if (!record) {
        ad_out_of_memory();
        return NULL;
    }
    *record = (colld_record){kind, session_hold(ad), function, .bytes = bytes};
    return record;
}

void record_number_next(colld_record *record) {
    const colld_ad *ad = record->ad;
    record->number = ad->recorded;
    record->key = session_key(ad, 0, record->number);
    record->share = ad->rank == 0 ? record->key * (1 - (uint64_t)ad->size) : record->key;
}

__attribute__((cold)) static colld_status explain(const colld_record *record, enum mode mode,
                                                  colld_status status) {
    session_require(record->ad, status);
    return ad_error(status, "the %s of record %" PRIu64 ", from %s: %s",
                    mode == MODE_TANGENT ? "tangent" : "reverse", record->number + 1,
                    record->function, colld_last_error());
}

colld_status record_run(colld_record *record, enum mode mode, void *in, void *out) {
    colld_ad *ad = record->ad;
    bool is_collective = record->kind->family != FAMILY_MESSAGE;
    if (is_collective)
        session_enter(ad, record->key * (mode == MODE_TANGENT ? 3 : 5), true);
    colld_status status = record->kind->rules[mode](record, in, out);
    if (is_collective)
        session_leave(ad);
    ad->balance += record_share(record, mode);
    return status == COLLD_OK ? COLLD_OK : explain(record, mode, status);
}

colld_status record_check(const colld_record *record, const char *function, bool of_fence) {
    if (!record)
        return ad_null(function, "record");
    if ((record->kind->family == FAMILY_FENCE) != of_fence)
        return ad_error(COLLD_ERR_INVALID, "%s: the record is from %s; use the function %s _epoch",
                        function, record->function, of_fence ? "without" : "with");
    return session_check(record->ad, function);
}

static colld_status check_and_run(const char *function, colld_record *record, enum mode mode,
                                  void *in, void *out) {
    colld_status status = record_check(record, function, false);
    if (status != COLLD_OK)
        return status;
    bool has_in = record->extents[SIDE_IN] > 0;
    bool has_out = record->extents[SIDE_OUT] > 0;
    if ((has_in && !in) || (has_out && !out))
        return ad_null(function, has_in && !in ? "in" : "out");
    if (has_in && has_out && (in == out) != record->in_place)
        return ad_error(COLLD_ERR_INVALID, "%s: %s was %sin place, so `in` and `out` must %s",
                        function, record->function, record->in_place ? "" : "not ",
                        record->in_place ? "be equal" : "differ");
    return record_run(record, mode, has_in ? in : NULL, has_out ? out : NULL);
}

colld_status colld_record_tangent(colld_record *record, const void *in, void *out) {
    return check_and_run(__func__, record, MODE_TANGENT, (void *)in, out);
}

colld_status colld_record_reverse(colld_record *record, void *in, void *out) {
    return check_and_run(__func__, record, MODE_REVERSE, in, out);
}

size_t colld_record_bytes(const colld_record *record) {
    return record ? record->bytes : 0;
}

void colld_record_free(colld_record *record) {
    if (!record)
        return;
    if (record->kind->fini)
        record->kind->fini(record);
    session_release(record->ad);
    free(record);
}
