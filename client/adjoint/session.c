#include "client/adjoint/session.h"

#include "client/adjoint/errors.h"
#include "client/adjoint/mail.h"
#include "client/adjoint/tape.h"

#include <stdlib.h>

enum { PAGE_BYTES = 4096 };

colld_ad *session_hold(colld_ad *ad) {
    atomic_fetch_add_explicit(&ad->references, 1, memory_order_relaxed);
    return ad;
}

void session_release(colld_ad *ad) {
    if (atomic_fetch_sub(&ad->references, 1) == 1)
        free(ad);
}

colld_status session_check(const colld_ad *ad, const char *function) {
    if (!ad)
        return ad_null(function, "ad");
    if (!ad->group)
        return ad_error(COLLD_ERR_INVALID, "%s: the session has been freed", function);
    return COLLD_OK;
}

/* Keys are added up, so every bit of the value must reach every bit of the result. */
static uint64_t stir(uint64_t value) {
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

uint64_t session_key(const colld_ad *ad, uint64_t first, uint64_t second) {
    return stir(stir(ad->name + first) + second) | 1;
}

static void free_scratch(colld_ad *ad) {
    if (ad->scratch_is_shared)
        colld_free(ad->scratch);
    else
        free(ad->scratch);
}

/* Between nodes, the daemon receives straight into shared memory. On one node, private memory makes
 * this rank the one to fill it, so that it has it in its own cache. */
void *session_grow_scratch(colld_ad *ad, size_t bytes) {
    /* The slack keeps slowly growing calls from allocating each time. */
    size_t capacity = (bytes + bytes / 8 + PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
    free_scratch(ad);
    ad->scratch_is_shared = colld_node_count(ad->group) > 1 &&
                            colld_alloc(ad->group, capacity, &ad->scratch) == COLLD_OK;
    if (!ad->scratch_is_shared)
        ad->scratch = aligned_alloc(PAGE_BYTES, capacity);
    ad->scratch_bytes = ad->scratch ? capacity : 0;
    if (!ad->scratch)
        ad_out_of_memory();
    return ad->scratch;
}

/* A group that has already failed keeps its own account of why. */
static void abort_if_sound(colld_group *group, const char *reason) {
    if (group && colld_check(group) == COLLD_OK)
        colld_abort(group, reason);
}

void session_abort(colld_ad *ad, const char *reason) {
    abort_if_sound(ad->group, reason);
    for (enum channel channel = 0; channel < CHANNELS; channel++)
        abort_if_sound(ad->channels[channel], reason);
}

__attribute__((cold)) static colld_status give_up(colld_ad *ad, colld_status status) {
    struct first_error error = {COLLD_OK};
    first_error_note(&error, status);
    session_abort(ad, error.text);
    return first_error_report(&error);
}

colld_status session_require(colld_ad *ad, colld_status status) {
    return status == COLLD_OK ? COLLD_OK : give_up(ad, status);
}

colld_status session_require_if_started(colld_ad *ad, colld_status status) {
    bool refused = status == COLLD_ERR_INVALID || status == COLLD_DECLINED;
    return refused ? status : session_require(ad, status);
}

colld_status session_settle(colld_ad *ad, uint64_t balance) {
    session_enter(ad, session_key(ad, UINT64_MAX, 0), true);
    colld_status status =
        colld_allreduce(ad->group, &balance, &balance, 1, COLLD_UINT64, COLLD_SUM, NULL);
    session_leave(ad);
    if (status == COLLD_OK && balance != 0)
        status = ad_error(COLLD_ERR_MISMATCH,
                          "the ranks' sweeps have different records; each must run all its "
                          "records, even where the derivatives are zero, and no message may cross "
                          "a mark");
    return session_require(ad, status);
}

static colld_status open_descending(colld_ad *ad) {
    int *ranks = malloc((size_t)ad->size * sizeof *ranks);
    if (!ranks)
        return ad_out_of_memory();
    for (int i = 0; i < ad->size; i++)
        ranks[i] = ad->size - 1 - i;
    colld_status status =
        colld_group_from_ranks(ad->group, ranks, ad->size, &ad->channels[CHANNEL_DESCENDING]);
    free(ranks);
    return status;
}

static colld_status open_session(colld_ad *ad) {
    static _Atomic uint64_t sessions;
    ad->name = stir(++sessions);
    colld_status status = colld_bcast(ad->group, &ad->name, 1, COLLD_UINT64, 0, NULL);
    for (enum channel channel = 0; channel < CHANNEL_DESCENDING && status == COLLD_OK; channel++)
        status = colld_group_duplicate(ad->group, &ad->channels[channel]);
    return status == COLLD_OK ? open_descending(ad) : status;
}

/* Takes the status of the last call, and gives it back with its text. */
static colld_status close_session(colld_ad *ad, colld_status status) {
    struct first_error error = {COLLD_OK};
    first_error_note(&error, status);
    watch_stop(ad);
    mail_destroy(ad->mail);
    for (enum channel channel = 0; channel < CHANNELS; channel++)
        colld_group_free(ad->channels[channel]);
    if (ad->compose)
        colld_op_free(ad->compose);
    free_scratch(ad);
    tape_detach(ad);
    ad->group = NULL;
    session_release(ad);
    return first_error_report(&error);
}

colld_status colld_ad_create(colld_group *group, colld_tape *tape, colld_ad **ad) {
    if (!group || !ad)
        return ad_null(__func__, group ? "ad" : "group");
    *ad = NULL;
    colld_ad *made = malloc(sizeof *made);
    if (!made)
        return ad_out_of_memory();
    *made = (colld_ad){group, colld_rank(group), colld_size(group), .references = 1};
    colld_status status = session_require_if_started(made, open_session(made));
    if (status != COLLD_OK)
        return close_session(made, status);
    if (tape)
        tape_attach(tape, made);
    *ad = made;
    return COLLD_OK;
}

colld_status colld_ad_end_sweep(colld_ad *ad) {
    colld_status status = session_check(ad, __func__);
    return status == COLLD_OK ? session_settle(ad, ad->balance) : status;
}

colld_status colld_ad_free(colld_ad *ad) {
    return ad ? close_session(ad, session_settle(ad, ad->balance)) : COLLD_OK;
}
