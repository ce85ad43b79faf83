/* What the records of one group share. */
#pragma once

#include "client/adjoint/watch.h"
#include "colld_adjoint.h"

#include <sys/queue.h>

/* Groups of the session's own, with the ranks of the user's. */
enum channel {
    CHANNEL_VALUES,      /* Recorded messages, which it numbers. */
    CHANNEL_DERIVATIVES, /* Their derivatives, apart from the user's tags. */
    CHANNEL_PROBES,      /* See watch.h. */
    CHANNEL_DESCENDING,  /* The ranks in the opposite order, for scans. */
    CHANNELS,
};

struct colld_ad {
    colld_group *group; /* NULL once the user has freed the session. */
    int rank;
    int size;
    uint64_t name;     /* The same on all ranks. It tells apart the sessions of one group. */
    uint64_t recorded; /* Collectives and fences so far. */
    uint64_t balance;  /* Of the records that were run: see `share` in record.h. */
    void *scratch;
    size_t scratch_bytes;
    bool scratch_is_shared;
    struct watch watch;

    colld_group *channels[CHANNELS];
    struct mail *mail; /* NULL before the first message. */
    colld_op compose;  /* For scans, or 0 before the first that needs it. */

    colld_tape *tape;
    TAILQ_ENTRY(colld_ad) on_tape;
    uint64_t planned; /* The balance of the sweep that the tape is about to run. */

    _Atomic size_t references; /* The user's, and one for each record, request and window. */
};

colld_ad *session_hold(colld_ad *ad);
void session_release(colld_ad *ad);

/* Refuses, in the name of `function`, a session that is NULL or freed. */
colld_status session_check(const colld_ad *ad, const char *function);

/* A number that is never 0, and that another session or argument makes wholly different. */
uint64_t session_key(const colld_ad *ad, uint64_t first, uint64_t second);

/* Calls on the user's group stand between these. Ranks with different keys get a mismatch. */
static inline void session_enter(colld_ad *ad, uint64_t key, bool blocks) {
    colld_set_label(ad->group, (uint32_t)(key >> 32) | 1);
    watch_begin_collective(&ad->watch, blocks);
}

static inline void session_leave(colld_ad *ad) {
    watch_end(&ad->watch);
    colld_set_label(ad->group, 0);
}

/* Comes before a collective on the descending group, to which a rank with another key would never
 * come. */
static inline colld_status session_meet(const colld_ad *ad) {
    return colld_barrier(ad->group, NULL);
}

/* Memory that lasts until the next call of this. NULL, with the last error set, is
 * COLLD_ERR_RESOURCE. */
void *session_grow_scratch(colld_ad *ad, size_t bytes);

static inline void *session_scratch(colld_ad *ad, size_t bytes) {
    return bytes < ad->scratch_bytes ? ad->scratch : session_grow_scratch(ad, bytes);
}

/* Where in the scratch a buffer can follow one of `bytes`. It is never 0, which would mean in
 * place. */
static inline size_t session_second_buffer(size_t bytes) {
    return (bytes | 63) + 1;
}

/* Fails all the session's groups, so that no rank goes on waiting on any. Any thread may call it.
 */
void session_abort(colld_ad *ad, const char *reason);

/* Passes a status on. A failure aborts the session, with the last error as the reason. */
colld_status session_require(colld_ad *ad, colld_status status);

/* The same for a recorded call, which leaves the session as it was if nothing was started. */
colld_status session_require_if_started(colld_ad *ad, colld_status status);

/* All ranks call it. It is a mismatch unless their balances add up to 0. */
colld_status session_settle(colld_ad *ad, uint64_t balance);
