/* What every kind of record has. It is the first member of each. */
#pragma once

#include "client/adjoint/session.h"

enum mode { MODE_TANGENT, MODE_REVERSE };
enum side { SIDE_IN, SIDE_OUT, SIDES };

/* For a fence, `in` is the array of the accesses' buffers, and `out` is the window. */
typedef colld_status rule_fn(colld_record *record, void *in, void *out);

enum record_family { FAMILY_COLLECTIVE, FAMILY_MESSAGE, FAMILY_FENCE };

struct record_kind {
    enum record_family family;
    rule_fn *rules[2]; /* By mode. */
    void (*fini)(colld_record *record);
};

struct colld_record {
    const struct record_kind *kind;
    colld_ad *ad;
    const char *function; /* That made it. */
    uint64_t number;      /* Among the session's collectives and fences, or a pair's messages. */
    uint64_t key;         /* The same on all ranks that have a part in it. */
    uint64_t share;       /* Those ranks' shares add up to 0, and no fewer do. */
    size_t bytes;
    size_t extents[SIDES]; /* The bytes of each buffer that its rules may touch. */
    bool in_place;
};

/* `bytes` includes the base, which is all that is initialised. NULL is COLLD_ERR_RESOURCE. */
void *record_create(colld_ad *ad, const struct record_kind *kind, const char *function,
                    size_t bytes);

/* Makes it the session's next collective or fence. If that call is made, `recorded` must count it.
 */
void record_number_next(colld_record *record);

/* What running it adds to the session's balance. */
static inline uint64_t record_share(const colld_record *record, enum mode mode) {
    return mode == MODE_TANGENT ? record->share * record->key : record->share;
}

/* The buffers have been checked. */
colld_status record_run(colld_record *record, enum mode mode, void *in, void *out);

/* Refuses, in the name of `function`, a record that cannot be run as one of a fence, or not of one.
 */
colld_status record_check(const colld_record *record, const char *function, bool of_fence);
