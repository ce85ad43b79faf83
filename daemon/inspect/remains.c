#include "daemon/inspect/remains.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/journals.h"
#include "daemon/service.h"

#include <string.h>

enum { KEPT_FOR_S = 3600, MAX_USER_REMAINS = 8, MAX_USER_BYTES = 16 << 20 };

static LIST_HEAD(, remains) all_remains;
static struct index remains_by_id;

static void destroy(struct remains *remains) {
    index_remove(&remains_by_id, &remains->id);
    LIST_REMOVE(remains, among_all);
    event_free(remains->expiry);
    free(remains->nodes);
    free(remains->excerpts);
    free(remains);
}

static void on_expiry(evutil_socket_t fd, short what, void *remains) {
    (void)fd, (void)what;
    destroy(remains);
}

static void forget_oldest_of(uint32_t uid) {
    size_t count = 0;
    size_t bytes = 0;
    for (struct remains *remains = LIST_FIRST(&all_remains), *next; remains; remains = next) {
        next = LIST_NEXT(remains, among_all);
        if (remains->uid != uid)
            continue;
        bytes += remains->bytes + remains->node_count * sizeof *remains->nodes;
        if (++count > MAX_USER_REMAINS || bytes > MAX_USER_BYTES)
            destroy(remains);
    }
}

/* The daemon may be short of memory, which may even be why the job has failed. */
static void *copy_or_null(const void *data, size_t bytes) {
    void *copy = data ? malloc(bytes) : NULL;
    return copy ? memcpy(copy, data, bytes) : NULL;
}

void remains_keep(const struct job *job) {
    bool was_noted = job->failure.status != COLLD_OK;
    if (!job->started || remains_find(job->id) || !(was_noted || journals_end_in_failure(job)))
        return;
    struct remains *remains = must_allocate(1, sizeof *remains);
    *remains = (struct remains){job->id, job->uid, job->join, job->failure,
                                .node_count = job->share->node_count};
    if (!was_noted)
        error_set(&remains->failure, COLLD_ERR_PEER_LOST,
                  "a call has failed; see the ranks' output");
    remains->nodes = copy_or_null(job->share->nodes, remains->node_count * sizeof *remains->nodes);
    struct evbuffer *excerpts = must(evbuffer_new());
    journals_write_excerpts(job, JOURNAL_RECORDS, excerpts);
    remains->bytes = evbuffer_get_length(excerpts);
    remains->excerpts = copy_or_null(evbuffer_pullup(excerpts, -1), remains->bytes);
    evbuffer_free(excerpts);

    remains->expiry = must(evtimer_new(service.base, on_expiry, remains));
    evtimer_add(remains->expiry, &(struct timeval){.tv_sec = KEPT_FOR_S});
    index_add(&remains_by_id, &remains->id);
    LIST_INSERT_HEAD(&all_remains, remains, among_all);
    if (!remains->nodes || !remains->excerpts)
        destroy(remains);
    forget_oldest_of(job->uid);
}

const struct remains *remains_find(uint64_t id) {
    return index_find(&remains_by_id, id);
}

void remains_visit(void (*visit)(const struct remains *remains, void *context), void *context) {
    const struct remains *remains;
    LIST_FOREACH (remains, &all_remains, among_all)
        visit(remains, context);
}

void remains_clear(void) {
    for (struct remains *remains; (remains = index_any(&remains_by_id));)
        destroy(remains);
}
