/* Recorded windows. Each keeps its epoch's accesses on a stack, which the fence makes a record of.
 */
#include "client/adjoint/elements.h"
#include "client/adjoint/epoch.h"
#include "client/adjoint/errors.h"
#include "client/adjoint/request.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16, RECENT_EPOCHS = 8 };

struct colld_ad_window {
    colld_ad *ad;
    colld_window *plain;
    const void *memory;
    size_t bytes;

    struct access *accesses;
    struct origin_buffer *buffers;
    size_t count;
    size_t capacity;

    /* Solvers repeat a few epochs. A repeat shares the first one's memory, and its targets need not
     * be told again. All ranks have the same epoch in the same place. */
    struct epoch *recent[RECENT_EPOCHS];
    size_t epochs_made;
};

/* Records */

struct fence_record {
    colld_record base;
    struct epoch *epoch;
};

static colld_status fence_tangent(colld_record *record, void *in, void *out) {
    return epoch_run(((struct fence_record *)record)->epoch, record->ad, MODE_TANGENT, in, out);
}

static colld_status fence_reverse(colld_record *record, void *in, void *out) {
    return epoch_run(((struct fence_record *)record)->epoch, record->ad, MODE_REVERSE, in, out);
}

static void fence_fini(colld_record *record) {
    epoch_release(((struct fence_record *)record)->epoch);
}

static const struct record_kind fence_kind = {
    FAMILY_FENCE, {fence_tangent, fence_reverse}, fence_fini};

static colld_status check_and_run(const char *function, colld_record *record, enum mode mode,
                                  void *window, void *const *buffers, size_t count) {
    colld_status status = record_check(record, function, true);
    if (status != COLLD_OK)
        return status;
    size_t made;
    const struct access *accesses = epoch_accesses(((struct fence_record *)record)->epoch, &made);
    if (count != made)
        return ad_error(COLLD_ERR_INVALID, "%s: rank %d made %zu accesses in the epoch, not %zu",
                        function, record->ad->rank, made, count);
    if (!window && record->extents[SIDE_OUT] > 0)
        return ad_null(function, "window");
    for (size_t i = 0; i < count; i++)
        if (accesses[i].count > 0 && (!buffers || !buffers[i]))
            return ad_error(COLLD_ERR_INVALID, "%s: the buffer of access %zu is NULL", function, i);
    return record_run(record, mode, (void *)buffers, window);
}

colld_status colld_record_tangent_epoch(colld_record *record, void *window, void *const *buffers,
                                        size_t count) {
    return check_and_run(__func__, record, MODE_TANGENT, window, buffers, count);
}

colld_status colld_record_reverse_epoch(colld_record *record, void *window, void *const *buffers,
                                        size_t count) {
    return check_and_run(__func__, record, MODE_REVERSE, window, buffers, count);
}

/* Fences */

static bool repeats(const colld_ad_window *window, const struct epoch *epoch) {
    size_t count;
    const struct access *accesses = epoch_accesses(epoch, &count);
    return count == window->count &&
           (count == 0 || memcmp(accesses, window->accesses, count * sizeof *accesses) == 0);
}

static colld_status find_epoch(colld_ad_window *window, struct fence_record *record) {
    uint32_t repeated = 0;
    for (int i = 0; i < RECENT_EPOCHS; i++)
        if (window->recent[i] && repeats(window, window->recent[i]))
            repeated |= 1U << i;
    colld_status status = colld_allreduce(window->ad->group, &repeated, &repeated, 1, COLLD_UINT32,
                                          COLLD_BITWISE_AND, NULL);
    if (status != COLLD_OK)
        return status;
    if (repeated) {
        record->epoch = epoch_hold(window->recent[__builtin_ctz(repeated)]);
        return COLLD_OK;
    }
    status = epoch_create(window->ad, window->accesses, window->count, &record->epoch);
    if (status != COLLD_OK)
        return status;
    record->base.bytes += epoch_bytes(record->epoch);
    struct epoch **oldest = &window->recent[window->epochs_made++ % RECENT_EPOCHS];
    epoch_release(*oldest);
    *oldest = epoch_hold(record->epoch);
    return COLLD_OK;
}

static colld_status end_epoch(colld_ad_window *window, struct fence_record *record) {
    colld_ad *ad = window->ad;
    session_enter(ad, record->base.key, true);
    struct first_error first;
    first.status = COLLD_OK;
    first_error_note(&first, session_require(ad, find_epoch(window, record)));
    /* Also after a failure, since only a fence gives the accesses' buffers back. */
    first_error_note(&first, session_require(ad, colld_fence(window->plain)));
    session_leave(ad);
    ad->recorded++;
    window->count = 0;
    return first_error_report(&first);
}

static colld_status check_window(const char *function, const colld_ad_window *window,
                                 colld_type type, colld_record **record) {
    colld_status status =
        request_check_call(function, window ? window->ad : NULL, type, record, NULL);
    return window ? status : ad_null(function, "window");
}

colld_status colld_ad_fence(colld_ad_window *window, colld_record **record) {
    colld_status status = check_window(__func__, window, COLLD_FLOAT64, record);
    if (status != COLLD_OK)
        return status;
    struct fence_record *made = record_create(window->ad, &fence_kind, __func__, sizeof *made);
    if (!made)
        return COLLD_ERR_RESOURCE;
    made->epoch = NULL;
    made->base.extents[SIDE_OUT] = window->bytes;
    record_number_next(&made->base);
    struct delivery delivery;
    status = delivery_init_epoch(&delivery, &made->base, record, window->memory, window->buffers,
                                 window->count);
    return status == COLLD_OK ? delivery_finish(&delivery, end_epoch(window, made)) : status;
}

/* Accesses */

/* The capacity counts only once both arrays have it. */
static colld_status grow_stack(colld_ad_window *window) {
    size_t capacity = window->capacity ? 2 * window->capacity : FIRST_CAPACITY;
    struct access *accesses = reallocarray(window->accesses, capacity, sizeof *accesses);
    if (!accesses)
        return ad_out_of_memory();
    window->accesses = accesses;
    struct origin_buffer *buffers = reallocarray(window->buffers, capacity, sizeof *buffers);
    if (!buffers)
        return ad_out_of_memory();
    window->buffers = buffers;
    window->capacity = capacity;
    return COLLD_OK;
}

/* `op` is 0 for a put or a get. */
static colld_status record_access(const char *function, colld_ad_window *window,
                                  enum access_kind kind, const void *buffer, size_t count,
                                  colld_type type, colld_op op, int target, size_t displacement) {
    colld_status status = check_window(function, window, type, NULL);
    if (status == COLLD_OK && window->count == window->capacity)
        status = grow_stack(window);
    if (status != COLLD_OK)
        return status;
    if (kind == ACCESS_GET)
        status = colld_get(window->plain, (void *)buffer, count, type, target, displacement);
    else if (op)
        status = colld_accumulate(window->plain, buffer, count, type, op, target, displacement);
    else
        status = colld_put(window->plain, buffer, count, type, target, displacement);
    if (status != COLLD_OK)
        return status;
    window->accesses[window->count] =
        (struct access){displacement, count, target, (uint16_t)kind, (uint16_t)type};
    window->buffers[window->count++] = (struct origin_buffer){buffer, elements_bytes(type, count)};
    return COLLD_OK;
}

colld_status colld_ad_put(colld_ad_window *window, const void *in, size_t count, colld_type type,
                          int target, size_t displacement) {
    return record_access(__func__, window, ACCESS_OVERWRITE, in, count, type, 0, target,
                         displacement);
}

colld_status colld_ad_get(colld_ad_window *window, void *out, size_t count, colld_type type,
                          int target, size_t displacement) {
    return record_access(__func__, window, ACCESS_GET, out, count, type, 0, target, displacement);
}

colld_status colld_ad_accumulate(colld_ad_window *window, const void *in, size_t count,
                                 colld_type type, colld_op op, int target, size_t displacement) {
    if (op != COLLD_SUM && op != COLLD_REPLACE)
        return ad_error(
            COLLD_ERR_INVALID,
            "%s: operation %d has no derivative; there are rules for COLLD_SUM and COLLD_REPLACE",
            __func__, op);
    return record_access(__func__, window, op == COLLD_SUM ? ACCESS_ADD : ACCESS_OVERWRITE, in,
                         count, type, op, target, displacement);
}

/* Lifetime */

/* Without `allocated`, the window is on `memory`. */
static colld_status open_window(const char *function, colld_ad *ad, void *memory, size_t bytes,
                                void **allocated, colld_ad_window **window) {
    if (!window)
        return ad_null(function, "window");
    *window = NULL;
    colld_status status = session_check(ad, function);
    if (status != COLLD_OK)
        return status;
    colld_ad_window *made = calloc(1, sizeof *made);
    if (!made)
        return ad_out_of_memory();
    status = allocated ? colld_window_allocate(ad->group, bytes, allocated, &made->plain)
                       : colld_window_create(ad->group, memory, bytes, &made->plain);
    if (status != COLLD_OK) {
        free(made);
        return status;
    }
    made->ad = session_hold(ad);
    made->memory = allocated ? *allocated : memory;
    made->bytes = bytes;
    *window = made;
    return COLLD_OK;
}

colld_status colld_ad_window_create(colld_ad *ad, void *memory, size_t bytes,
                                    colld_ad_window **window) {
    return open_window(__func__, ad, memory, bytes, NULL, window);
}

colld_status colld_ad_window_allocate(colld_ad *ad, size_t bytes, void **memory,
                                      colld_ad_window **window) {
    return memory ? open_window(__func__, ad, NULL, bytes, memory, window)
                  : ad_null(__func__, "memory");
}

colld_status colld_ad_window_free(colld_ad_window *window) {
    if (!window)
        return COLLD_OK;
    watch_begin_collective(&window->ad->watch, true);
    colld_status status = colld_window_free(window->plain);
    watch_end(&window->ad->watch);
    if (status == COLLD_OK && window->count > 0)
        status = ad_error(COLLD_ERR_INVALID,
                          "%s: the last %zu accesses have no record; call colld_ad_fence first",
                          __func__, window->count);
    for (int i = 0; i < RECENT_EPOCHS; i++)
        epoch_release(window->recent[i]);
    session_release(window->ad);
    free(window->accesses);
    free(window->buffers);
    free(window);
    return status;
}
