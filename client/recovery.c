/* Giving up on a group, and going on without those who are lost. The daemons do the agreeing. */
#include "client/deputy.h"
#include "client/group.h"
#include "client/last_error.h"
#include "client/progress.h"
#include "client/watch.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

colld_status colld_set_deadline(colld_group *group, int milliseconds) {
    if (!group)
        return fail_null(__func__, "group");
    if (milliseconds < 0)
        return FAIL(COLLD_ERR_INVALID, "a deadline of %d ms is negative", milliseconds);
    struct job *job = group->group->job;
    job_lock(job);
    group->group->deadline_ms = (uint64_t)milliseconds;
    if (milliseconds > 0) {
        uint64_t precision_ns = MAX((uint64_t)milliseconds / 8, 1) * NS_PER_MS;
        job->watch_interval_ns = MIN(job->watch_interval_ns, precision_ns);
        job->next_watch_ns = 0;
    }
    job_unlock(job);
    return COLLD_OK;
}

colld_status colld_check(colld_group *group) {
    if (!group)
        return fail_null(__func__, "group");
    struct group *own = group->group;
    job_lock(own->job);
    colld_status status = progress_check(own, last_error());
    job_unlock(own->job);
    return status;
}

colld_status colld_abort(colld_group *group, const char *reason) {
    if (!group)
        return fail_null(__func__, "group");
    struct group *own = group->group;
    struct error why;
    error_set(&why, COLLD_ERR_ABORTED,
              "rank %u on %s has aborted the group (%.200s); free it or shrink it", own->rank,
              group_charter(own)->head->host, reason ? reason : "no reason given");
    job_lock(own->job);
    progress_fail_group(own, 0, &why);
    job_unlock(own->job);
    return COLLD_OK;
}

/* Returns false if the daemon was lost first. It lets go of the lock while it waits. */
static bool await_readable(struct job *job, int fd) {
    while (job->daemon_lost.status == COLLD_OK) {
        void (*hook)(void *) = job->idle_hook;
        void *context = job->idle_context;
        int timeout_ms = hook ? 1 : (int)(job->watch_interval_ns / NS_PER_MS);
        job_unlock(job);
        bool readable = poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) == 1;
        if (hook)
            hook(context);
        job_lock(job);
        if (readable)
            return true;
        watch_job(job);
        deputy_take_over(job);
    }
    return false;
}

static colld_status ask_for_verdict(struct group *group, struct attach_request *request,
                                    struct attach_reply *verdict, struct attach_files *files) {
    struct job *job = group->job;
    struct attach_files line;
    request->group = group_charter(group)->head->id;
    if (attach_call(job->socket, request, &verdict->result, &line) == COLLD_OK) {
        if (await_readable(job, line.fds[0]))
            attach_read_reply(line.fds[0], verdict, files);
        else
            verdict->result = job->daemon_lost;
        attach_files_close(&line);
    }
    if (verdict->result.status == COLLD_OK)
        return COLLD_OK;
    *last_error() = verdict->result;
    group_add_context(group, request->kind == ATTACH_SHRINK ? "shrink" : "agree", last_error());
    return verdict->result.status;
}

colld_status colld_agree(colld_group *group, bool succeeded, bool *everywhere) {
    if (!group || !everywhere)
        return fail_null(__func__, group ? "everywhere" : "group");
    struct attach_request request = {.kind = ATTACH_AGREE, .succeeded = succeeded};
    struct attach_reply verdict = {0};
    job_lock(group->group->job);
    colld_status status = ask_for_verdict(group->group, &request, &verdict, NULL);
    job_unlock(group->group->job);
    *everywhere = status == COLLD_OK && verdict.verdict;
    return status;
}

static colld_status open_survivors(const struct group *old, uint64_t id, int file,
                                   colld_group **survivors) {
    uint32_t *ranks = malloc(old->size * sizeof *ranks);
    if (!ranks)
        return fail_out_of_memory();
    ssize_t bytes = pread(file, ranks, old->size * sizeof *ranks, 0);
    if (bytes <= 0) {
        free(ranks);
        return FAIL(COLLD_ERR_RESOURCE, "cannot read the daemon's list of survivors");
    }
    uint32_t count = (uint32_t)((size_t)bytes / sizeof *ranks);
    uint32_t rank = 0;
    while (rank + 1 < count && ranks[rank] != group_charter(old)->seats[old->rank].world_rank)
        rank++;
    colld_status status = group_open(old->job, id, id, ranks, count, rank, survivors);
    if (status == COLLD_OK)
        (*survivors)->group->deadline_ms = old->deadline_ms;
    free(ranks);
    return status;
}

colld_status colld_shrink(colld_group *group, colld_group **survivors) {
    if (!group || !survivors)
        return fail_null(__func__, group ? "survivors" : "group");
    *survivors = NULL;
    struct group *old = group->group;
    struct attach_request request = {.kind = ATTACH_SHRINK};
    struct attach_reply verdict = {0};
    struct attach_files files = {0};
    job_lock(old->job);
    colld_status status = ask_for_verdict(old, &request, &verdict, &files);
    if (status == COLLD_OK) {
        status = open_survivors(old, verdict.verdict, files.fds[0], survivors);
        attach_files_close(&files);
    }
    job_unlock(old->job);
    return status;
}
