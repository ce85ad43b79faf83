/* Joining and leaving a job, and what else belongs to the job as a whole. */
#include "client/job.h"

#include "client/deputy.h"
#include "client/drive.h"
#include "client/group.h"
#include "client/identity.h"
#include "client/last_error.h"
#include "client/pairs/pairs.h"
#include "client/watch.h"
#include "proto/memfd.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JOIN_GRACE_MS = 30000 };

static void detach(struct job *job) {
    struct premises *premises = &job->premises;
    pairs_fini(job);
    for (uint32_t i = 0; premises->heaps && i < job->local_ranks; i++)
        heap_view_fini(&premises->heaps[i]);
    free(premises->heaps);
    if (premises->hall)
        munmap(premises->hall, job->hall_bytes);
    if (job->heap)
        heap_release(job->heap);
    for (uint32_t lane = 0; lane < job->lane_count; lane++)
        close(premises->lane_fds[lane]);
    close(premises->heap_fd);
    close(job->socket);
}

void job_destroy(struct job *job) {
    if (job->completion_fd >= 0)
        close(job->completion_fd);
    pthread_mutex_destroy(&job->lock);
    free(job);
}

/* Keeps the descriptors of the heap and the lanes, which come last, and takes them off `files`. */
static colld_status settle_in(struct job *job, struct attach_files *files, uint32_t rank) {
    struct premises *premises = &job->premises;
    job->lane_count = (uint32_t)(files->count - FILE_FIRST_LANE);
    memcpy(premises->lane_fds, &files->fds[FILE_FIRST_LANE], job->lane_count * sizeof(int));
    premises->heap_fd = files->fds[FILE_HEAP];
    files->count = FILE_HEAP;

    job->world = group_create(job, files, rank);
    if (!job->world)
        return last_error()->status;
    job->local_rank = job->world->actor.hands.member;
    job->local_ranks = job->world->actor.venue.board.members;
    job->hall_bytes = hall_bytes(job->world->size, job->local_ranks);
    premises->hall = memfd_map(files->fds[FILE_HALL], 0, job->hall_bytes, true);
    premises->heaps = calloc(job->local_ranks, sizeof *premises->heaps);
    job->heap = heap_create(premises->heap_fd, job->local_rank);
    if (premises->hall && premises->heaps && job->heap) {
        job->journal =
            hall_journals(premises->hall, job->world->size, job->local_ranks) + job->local_rank;
        lines_init(job);
        attach_set_timeout(job->socket, premises->hall->timeout_ms);
        return COLLD_OK;
    }
    FAIL(COLLD_ERR_RESOURCE, "cannot map the job's memory (%s); check ulimit", strerror(errno));
    group_dismantle(job->world);
    group_release(job->world);
    return COLLD_ERR_RESOURCE;
}

static colld_status start_job(int socket, struct attach_files *files,
                              const struct attach_join *join, colld_group **world) {
    struct job *job = calloc(1, sizeof *job);
    if (!job) {
        close(socket);
        return fail_out_of_memory();
    }
    pthread_mutex_init(&job->lock, NULL);
    memcpy(job->name, join->job, sizeof job->name);
    job->socket = socket;
    job->has_fallback = join->has_fallback;
    job->completion_fd = -1;
    TAILQ_INIT(&job->strays);
    job->watch_interval_ns = WATCH_INTERVAL_NS;
    colld_status status = settle_in(job, files, join->rank);
    if (status == COLLD_OK) {
        *world = job->world->handles;
        return COLLD_OK;
    }
    detach(job);
    job_destroy(job);
    return status;
}

static colld_status fail_to_join(const struct attach_join *join, const struct error *cause) {
    return FAIL(cause->status, "rank %u cannot join job \"%s\": %s", join->rank, join->job,
                cause->text);
}

colld_status colld_join(const colld_identity *identity, colld_group **world) {
    if (!world)
        return fail_null(__func__, "world");
    *world = NULL;
    struct attach_request request = {.kind = ATTACH_JOIN};
    struct error result;
    if (identity_read(identity, &request.join, &result) != COLLD_OK)
        return FAIL(result.status, "cannot join: %s", result.text);
    request.join.has_fallback = identity && identity->has_fallback;

    struct attach_files files;
    int socket = attach_connect(identity ? identity->socket : NULL, &result);
    /* The root's own error, which names the missing ranks, should come first. */
    if (socket >= 0)
        attach_set_timeout(socket, request.join.timeout_ms + JOIN_GRACE_MS);
    if (socket < 0 || attach_call(socket, &request, &result, &files) != COLLD_OK) {
        if (socket >= 0)
            close(socket);
        identity_add_advice(identity, &result);
        return fail_to_join(&request.join, &result);
    }
    colld_status status = start_job(socket, &files, &request.join, world);
    attach_files_close(&files);
    return status == COLLD_OK ? COLLD_OK : fail_to_join(&request.join, last_error());
}

static bool is_idle(const void *subject) {
    const struct job *job = subject;
    return LIST_EMPTY(&job->busy) && LIST_EMPTY(&job->talking);
}

colld_status colld_leave(colld_group *world) {
    if (!world)
        return fail_null(__func__, "world");
    struct job *job = world->group->job;
    if (world->group != job->world)
        return FAIL(COLLD_ERR_INVALID, "colld_leave takes the group that colld_join returned");

    job_lock(job);
    drive_until(job, is_idle, job);
    struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        pairs_close_group(group); /* While the world, which it needs, is still there. */
    deputy_stop(job);
    job->leaving = true;
    while ((group = LIST_FIRST(&job->groups))) {
        group_close(group);
        if (group != job->world)
            group_release(group);
    }
    struct attach_request request = {.kind = ATTACH_LEAVE};
    struct error ignored; /* A daemon that has gone holds nothing. */
    attach_call(job->socket, &request, &ignored, NULL);
    detach(job);
    group_release_and_unlock(job->world);
    return COLLD_OK;
}

colld_status colld_daemon_address(const char *socket, char address[COLLD_ADDRESS_BYTES]) {
    if (!address)
        return fail_null(__func__, "address");
    struct attach_request request = {.kind = ATTACH_ADDRESS};
    struct error result;
    int fd = attach_connect(socket, &result);
    if (fd >= 0) {
        attach_call(fd, &request, &result, NULL);
        close(fd);
    }
    if (result.status != COLLD_OK)
        return FAIL(result.status, "%s", result.text);
    snprintf(address, COLLD_ADDRESS_BYTES, "%.*s", COLLD_ADDRESS_BYTES - 1, result.text);
    return COLLD_OK;
}

colld_status colld_set_idle_hook(colld_group *world, void (*hook)(void *context), void *context) {
    if (!world)
        return fail_null(__func__, "world");
    struct job *job = world->group->job;
    job_lock(job);
    job->idle_hook = hook;
    job->idle_context = context;
    job_unlock(job);
    return COLLD_OK;
}

colld_status colld_hurry_idle_hook(colld_group *world, bool hurry) {
    if (!world)
        return fail_null(__func__, "world");
    atomic_store_explicit(&world->group->job->hook_is_hurried, hurry, memory_order_relaxed);
    return COLLD_OK;
}

colld_status colld_alloc(colld_group *group, size_t bytes, void **memory) {
    if (!group || !memory)
        return fail_null(__func__, group ? "memory" : "group");
    *memory = NULL;
    return heap_allocate(group->group->job->heap, bytes, memory, last_error());
}
