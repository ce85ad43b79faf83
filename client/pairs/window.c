/* Making, fencing and freeing a window. */
#include "client/pairs/window.h"

#include "client/deputy.h"
#include "client/group.h"
#include "client/last_error.h"
#include "client/pairs/pair_calls.h"
#include "client/progress.h"
#include "client/request.h"

static void destroy(struct colld_window *window) {
    target_fini(window);
    free(window->origin.stack);
    free(window->origin.weights);
    free(window->sizes);
    if (window->owns_memory)
        colld_free(window->memory);
    free(window);
}

/* Afterwards no packet finds the window, and none is written from it. */
static void shut(struct colld_window *window, const struct error *why) {
    if (window->failure.status != COLLD_OK)
        return;
    window->failure = *why;
    index_remove(&window->group->job->windows, &window->id);
    LIST_REMOVE(window, in_group);
    origin_reset(window);
    target_cancel(window);
}

void windows_close(struct group *group) {
    struct error why;
    error_set(&why, COLLD_ERR_INVALID, "the window's group has been freed");
    while (!LIST_EMPTY(&group->windows))
        shut(LIST_FIRST(&group->windows), &why);
}

/* Takes the job's lock, and lets go of it. */
static void release_and_unlock(struct colld_window *window) {
    struct group *group = window->group;
    shut(window, &(struct error){.status = COLLD_ERR_INVALID});
    destroy(window);
    group_release_and_unlock(group);
}

/* Returns NULL with the last error set. */
static struct colld_window *add_window(struct group *group, void *memory) {
    if (group->job->lines.loss.status != COLLD_OK) {
        *last_error() = group->job->lines.loss;
        return NULL;
    }
    struct colld_window *window = calloc(1, sizeof *window);
    if (!window) {
        fail_out_of_memory();
        return NULL;
    }
    window->number = ++group->windows_made;
    window->id = hash_step(group_charter(group)->head->id, window->number);
    window->group = group;
    window->memory = memory;
    window->sizes = calloc(group->size, sizeof *window->sizes);
    window->origin.weights = calloc(group->size, sizeof *window->origin.weights);
    for (size_t parity = 0; parity < 2; parity++)
        window->target.backlogs[parity] = calloc(group->size, sizeof(struct backlog));
    if (!window->sizes || !window->origin.weights || !window->target.backlogs[0] ||
        !window->target.backlogs[1] || !index_try_add(&group->job->windows, &window->id)) {
        destroy(window);
        fail_out_of_memory();
        return NULL;
    }
    LIST_INSERT_HEAD(&group->windows, window, in_group);
    group->references++;
    return window;
}

/* The other ranks are in the call, and must not wait for this one. */
static colld_status give_up(struct group *group) {
    struct error why;
    error_set(&why, last_error()->status, "rank %u on %s cannot make a window: %s", group->rank,
              group_charter(group)->head->host, last_error()->text);
    job_lock(group->job);
    progress_break_group(group, &why);
    job_unlock(group->job);
    *last_error() = why;
    return why.status;
}

static colld_status make(struct group *group, void *memory, uint64_t bytes, bool owns_memory,
                         colld_window **made) {
    job_lock(group->job);
    struct colld_window *window = add_window(group, memory);
    job_unlock(group->job);
    if (!window) {
        if (owns_memory)
            colld_free(memory);
        return give_up(group);
    }
    window->owns_memory = owns_memory;
    colld_status status = request_allgather(group, &bytes, window->sizes, sizeof bytes);
    if (status == COLLD_OK) {
        *made = window;
        return COLLD_OK;
    }
    job_lock(group->job);
    release_and_unlock(window);
    return status;
}

colld_status colld_window_create(colld_group *group, void *memory, size_t bytes,
                                 colld_window **window) {
    if (!group || !window)
        return fail_null(__func__, group ? "window" : "group");
    *window = NULL;
    uint64_t measured;
    struct error why;
    if (order_measure(memory, bytes, COLLD_BYTE, &measured, &why) != COLLD_OK)
        return FAIL(why.status, "%s on rank %u: %s", __func__, group->group->rank, why.text);
    return make(group->group, memory, measured, false, window);
}

colld_status colld_window_allocate(colld_group *group, size_t bytes, void **memory,
                                   colld_window **window) {
    if (!group || !memory || !window)
        return fail_null(__func__, !group ? "group" : memory ? "window" : "memory");
    *window = *memory = NULL;
    void *allocated;
    if (colld_alloc(group, bytes, &allocated) != COLLD_OK)
        return give_up(group->group);
    memset(allocated, 0, bytes);
    colld_status status = make(group->group, allocated, bytes, true, window);
    if (status == COLLD_OK)
        *memory = allocated;
    return status;
}

size_t colld_window_bytes(const colld_window *window, int rank) {
    return window && (uint32_t)rank < window->group->size ? window->sizes[rank] : 0;
}

struct fence {
    const struct colld_window *window;
    uint64_t weight; /* Of all that was aimed at this rank. */
};

static bool is_complete(const void *subject) {
    const struct fence *fence = subject;
    return origin_is_done(fence->window) && target_is_done(fence->window, fence->weight);
}

static colld_status end_epoch(struct colld_window *window) {
    struct group *group = window->group;
    struct fence fence = {.window = window};
    struct arguments arguments = {
        COLL_REDUCE_SCATTER_BLOCK,
        COLLD_UINT64,
        COLLD_SUM,
        .sides = {{window->origin.weights, .count = 1}, {&fence.weight, .count = 1}},
        .is_own = true,
        .window = window->number};
    origin_hurry(window);
    progress_job(group->job, EFFORT_FULL); /* So that the data travels beside the collective. */
    struct vigil vigil = {CALL_FENCE, NO_PEER, group->submitted, is_complete, &fence};
    if (request_run(group, &arguments) != COLLD_OK ||
        pair_call_keep_vigil(group, &vigil, last_error()) != COLLD_OK)
        return last_error()->status;
    origin_reset(window);
    target_next_epoch(window);
    return COLLD_OK;
}

/* The caller holds the job's lock. */
static colld_status fence(struct colld_window *window) {
    if (window->failure.status != COLLD_OK) {
        *last_error() = window->failure;
        return window->failure.status;
    }
    if (window->is_fencing)
        return FAIL(COLLD_ERR_INVALID, "colld_fence: another thread is in this window's fence");
    window->is_fencing = true;
    colld_status status = end_epoch(window);
    window->is_fencing = false;
    if (status != COLLD_OK)
        shut(window, last_error());
    return status;
}

colld_status colld_fence(colld_window *window) {
    if (!window)
        return fail_null(__func__, "window");
    struct job *job = window->group->job;
    job_lock(job);
    colld_status status = fence(window);
    if (status == COLLD_OK)
        deputy_take_over(job);
    job_unlock(job);
    return status;
}

colld_status colld_window_free(colld_window *window) {
    if (!window)
        return COLLD_OK;
    job_lock(window->group->job);
    colld_status status = window->group->closed ? COLLD_OK : fence(window);
    release_and_unlock(window);
    return status;
}
