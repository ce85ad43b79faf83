#include "client/group.h"

#include "client/drive.h"
#include "client/job.h"
#include "client/last_error.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static void unmap(struct venue *venue) {
    board_unmap(&venue->board);
    charter_unmap(&venue->charter);
}

static bool map(struct venue *venue, const struct attach_files *files) {
    return charter_map(&venue->charter, files->fds[FILE_CHARTER]) &&
           board_map(&venue->board, files->fds[FILE_BOARD], venue->charter.head->size,
                     venue->charter.head->members);
}

struct group *group_create(struct job *job, const struct attach_files *files, uint32_t rank) {
    struct venue venue = {.premises = &job->premises};
    struct group *group = calloc(1, sizeof *group);
    if (!group || !map(&venue, files) ||
        !actor_init(&group->actor, &venue, venue.charter.seats[rank].member)) {
        FAIL(COLLD_ERR_RESOURCE, "cannot map a group's memory (%s); check ulimit -v",
             strerror(errno));
        if (group)
            actor_fini(&group->actor);
        unmap(&venue);
        free(group);
        return NULL;
    }

    group->handle = (struct colld_group){group, false};
    group->persistent_handle = (struct colld_group){group, true};
    group->job = job;
    group->references = 1;
    group->rank = rank;
    group->size = venue.charter.head->size;
    group->failed_from = NEVER_FAILED;
    STAILQ_INIT(&group->running);
    LIST_INSERT_HEAD(&job->groups, group, in_job);
    job->references++;
    return group;
}

static bool is_idle(const void *group) {
    return STAILQ_EMPTY(&((const struct group *)group)->running);
}

void group_close(struct group *group) {
    drive_until(group->job, is_idle, group);
    group->closed = true;
    LIST_REMOVE(group, in_job);
    tdestroy(group->list_histories, free);
    actor_fini(&group->actor);
    unmap(&group->actor.venue);
}

void group_release(struct group *group) {
    if (--group->references > 0)
        return;
    group->job->references--;
    free(group);
}

void group_release_and_unlock(struct group *group) {
    struct job *job = group->job;
    group_release(group);
    bool last = job->references == 0;
    job_unlock(job);
    if (last)
        job_destroy(job);
}

int colld_rank(const colld_group *group) {
    return group ? (int)group->group->rank : -1;
}

int colld_size(const colld_group *group) {
    return group ? (int)group->group->size : -1;
}
