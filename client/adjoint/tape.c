#include "client/adjoint/tape.h"

#include "client/adjoint/elements.h"
#include "client/adjoint/errors.h"
#include "client/adjoint/shadows.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* A record or, without one, a step. */
struct entry {
    TAILQ_ENTRY(entry) in_order;
    colld_record *record;
    union {
        void *derivatives[SIDES];
        colld_step_fn *functions[2]; /* By mode. */
    };
    size_t bytes;
    alignas(max_align_t) char data[]; /* A step's, or the buffers of a fence's accesses. */
};
TAILQ_HEAD(entries, entry);

struct colld_tape {
    struct entries entries;
    size_t length;
    size_t in_use; /* The length that a sweep under way needs. */
    size_t bytes;
    struct shadows shadows;
    TAILQ_HEAD(, colld_ad) sessions;
};

static struct entry *entry_create(size_t data_bytes) {
    size_t bytes = size_sum(sizeof(struct entry), data_bytes);
    struct entry *entry = bytes <= PTRDIFF_MAX ? malloc(bytes) : NULL;
    if (entry)
        *entry = (struct entry){.bytes = bytes};
    return entry;
}

static void append(colld_tape *tape, struct entry *entry) {
    TAILQ_INSERT_TAIL(&tape->entries, entry, in_order);
    tape->length++;
    tape->bytes += entry->bytes;
}

static void cut(colld_tape *tape, size_t mark) {
    struct entry *entry = TAILQ_LAST(&tape->entries, entries);
    for (; tape->length > mark; tape->length--) {
        struct entry *before = TAILQ_PREV(entry, entries, in_order);
        TAILQ_REMOVE(&tape->entries, entry, in_order);
        tape->bytes -= entry->bytes;
        colld_record_free(entry->record);
        free(entry);
        entry = before;
    }
}

/* Recorded calls */

void tape_attach(colld_tape *tape, colld_ad *ad) {
    ad->tape = tape;
    TAILQ_INSERT_TAIL(&tape->sessions, ad, on_tape);
}

void tape_detach(colld_ad *ad) {
    if (ad->tape)
        TAILQ_REMOVE(&ad->tape->sessions, ad, on_tape);
    ad->tape = NULL;
}

static colld_status find_shadow(const colld_record *record, const void *values, size_t bytes,
                                void **derivatives) {
    *derivatives = bytes > 0 ? shadows_find(&record->ad->tape->shadows, values, bytes) : NULL;
    if (bytes == 0 || *derivatives)
        return COLLD_OK;
    return ad_error(COLLD_ERR_INVALID,
                    "%s: the %zu bytes at %p do not lie in one shadow; call colld_tape_shadow",
                    record->function, bytes, values);
}

static colld_status prepare_entry(struct delivery *delivery, const void *in, const void *out,
                                  const struct origin_buffer *buffers, size_t count) {
    const colld_record *record = delivery->record;
    if (!record->ad->tape)
        return ad_error(COLLD_ERR_INVALID, "%s: `record` is NULL, and the session has no tape",
                        record->function);
    struct entry *entry = delivery->to_tape = entry_create(count * sizeof(void *));
    if (!entry)
        return ad_out_of_memory();
    const void *values[SIDES] = {in, out};
    colld_status status = COLLD_OK;
    for (enum side side = 0; side < SIDES && status == COLLD_OK; side++)
        status =
            find_shadow(record, values[side], record->extents[side], &entry->derivatives[side]);
    void **found = (void **)entry->data;
    for (size_t i = 0; i < count && status == COLLD_OK; i++)
        status = find_shadow(record, buffers[i].values, buffers[i].bytes, &found[i]);
    if (record->kind->family == FAMILY_FENCE)
        entry->derivatives[SIDE_IN] = found;
    return status;
}

colld_status delivery_init(struct delivery *delivery, colld_record *record, colld_record **to_user,
                           const void *in, const void *out) {
    *delivery = (struct delivery){record, .to_user = to_user};
    colld_status status = to_user ? COLLD_OK : prepare_entry(delivery, in, out, NULL, 0);
    return status == COLLD_OK ? COLLD_OK : delivery_finish(delivery, status);
}

colld_status delivery_init_epoch(struct delivery *delivery, colld_record *record,
                                 colld_record **to_user, const void *window,
                                 const struct origin_buffer *buffers, size_t count) {
    *delivery = (struct delivery){record, .to_user = to_user};
    colld_status status =
        to_user ? COLLD_OK : prepare_entry(delivery, NULL, window, buffers, count);
    return status == COLLD_OK ? COLLD_OK : delivery_finish(delivery, status);
}

colld_status delivery_finish(struct delivery *delivery, colld_status status) {
    colld_record *record = delivery->record;
    if (status == COLLD_OK && delivery->to_user) {
        *delivery->to_user = record;
    } else if (status == COLLD_OK && record->ad->tape) {
        delivery->to_tape->record = record;
        delivery->to_tape->bytes += record->bytes;
        append(record->ad->tape, delivery->to_tape);
    } else {
        colld_record_free(record);
        free(delivery->to_tape);
    }
    return status;
}

/* Sweeps */

/* Adds up the sessions' balances over the last `count` entries, and finds the first of those. */
static colld_status plan_sweep(const char *function, colld_tape *tape, size_t count, enum mode mode,
                               struct entry **first) {
    colld_ad *ad;
    TAILQ_FOREACH (ad, &tape->sessions, on_tape)
        ad->planned = 0;
    struct entry *entry = TAILQ_LAST(&tape->entries, entries);
    for (; count > 0; count--, entry = TAILQ_PREV(entry, entries, in_order)) {
        *first = entry;
        if (!entry->record && !entry->functions[mode])
            return ad_error(COLLD_ERR_INVALID, "%s: a step has no function for this mode",
                            function);
        if (!entry->record)
            continue;
        if (session_check(entry->record->ad, function) != COLLD_OK)
            return COLLD_ERR_INVALID;
        entry->record->ad->planned += record_share(entry->record, mode);
    }
    return COLLD_OK;
}

static colld_status run_sweep(colld_tape *tape, size_t count, enum mode mode, struct entry *entry) {
    colld_status status = COLLD_OK;
    for (colld_ad *ad = TAILQ_FIRST(&tape->sessions); ad && status == COLLD_OK;
         ad = TAILQ_NEXT(ad, on_tape))
        status = session_settle(ad, ad->planned);
    for (; count > 0 && status == COLLD_OK; count--) {
        void **derivatives = entry->derivatives;
        status = entry->record
                     ? record_run(entry->record, mode, derivatives[SIDE_IN], derivatives[SIDE_OUT])
                     : entry->functions[mode](entry->data);
        entry = mode == MODE_TANGENT ? TAILQ_NEXT(entry, in_order)
                                     : TAILQ_PREV(entry, entries, in_order);
    }
    return status;
}

static colld_status check_mark(const char *function, const colld_tape *tape, size_t mark) {
    if (!tape)
        return ad_null(function, "tape");
    if (mark > tape->length)
        return ad_error(COLLD_ERR_INVALID, "%s: mark %zu is past the tape's end, which is at %zu",
                        function, mark, tape->length);
    if (mark < tape->in_use)
        return ad_error(COLLD_ERR_INVALID,
                        "%s: a step can only run or cut what it has taped itself", function);
    return COLLD_OK;
}

static colld_status sweep(const char *function, colld_tape *tape, size_t mark, enum mode mode) {
    struct entry *first = NULL;
    colld_status status = check_mark(function, tape, mark);
    if (status == COLLD_OK)
        status = plan_sweep(function, tape, tape->length - mark, mode, &first);
    if (status != COLLD_OK)
        return status;

    size_t outer_use = tape->in_use;
    tape->in_use = tape->length;
    status = run_sweep(tape, tape->length - mark, mode,
                       mode == MODE_TANGENT ? first : TAILQ_LAST(&tape->entries, entries));
    tape->in_use = outer_use;
    colld_ad *ad;
    TAILQ_FOREACH (ad, &tape->sessions, on_tape)
        session_require(ad, status);
    return status;
}

colld_status colld_tape_tangent(colld_tape *tape, size_t mark) {
    return sweep(__func__, tape, mark, MODE_TANGENT);
}

colld_status colld_tape_reverse(colld_tape *tape, size_t mark) {
    return sweep(__func__, tape, mark, MODE_REVERSE);
}

/* The rest of the API */

colld_status colld_tape_create(colld_tape **tape) {
    if (!tape)
        return ad_null(__func__, "tape");
    colld_tape *made = *tape = calloc(1, sizeof *made);
    if (!made)
        return ad_out_of_memory();
    TAILQ_INIT(&made->entries);
    TAILQ_INIT(&made->sessions);
    return COLLD_OK;
}

void colld_tape_free(colld_tape *tape) {
    if (!tape)
        return;
    cut(tape, 0);
    while (!TAILQ_EMPTY(&tape->sessions))
        tape_detach(TAILQ_FIRST(&tape->sessions));
    shadows_fini(&tape->shadows);
    free(tape);
}

colld_status colld_tape_shadow(colld_tape *tape, const void *values, void *derivatives,
                               size_t bytes) {
    if (!tape || (!values && bytes > 0))
        return ad_null(__func__, tape ? "values" : "tape");
    return shadows_set(&tape->shadows, values, derivatives, bytes) ? COLLD_OK : ad_out_of_memory();
}

colld_status colld_tape_step(colld_tape *tape, colld_step_fn *tangent, colld_step_fn *reverse,
                             const void *data, size_t bytes) {
    if (!tape || (!data && bytes > 0))
        return ad_null(__func__, tape ? "data" : "tape");
    struct entry *entry = entry_create(bytes);
    if (!entry)
        return ad_out_of_memory();
    entry->functions[MODE_TANGENT] = tangent;
    entry->functions[MODE_REVERSE] = reverse;
    if (bytes > 0)
        memcpy(entry->data, data, bytes);
    append(tape, entry);
    return COLLD_OK;
}

size_t colld_tape_mark(const colld_tape *tape) {
    return tape ? tape->length : 0;
}

colld_status colld_tape_cut(colld_tape *tape, size_t mark) {
    colld_status status = check_mark(__func__, tape, mark);
    if (status == COLLD_OK)
        cut(tape, mark);
    return status;
}

size_t colld_tape_bytes(const colld_tape *tape) {
    return tape ? tape->bytes : 0;
}
