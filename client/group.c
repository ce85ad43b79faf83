#include "client/group.h"

#include "client/drive.h"
#include "client/job.h"
#include "client/last_error.h"
#include "client/pairs/pairs.h"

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

    for (unsigned manners = 0; manners < MANNER_SETS; manners++)
        group->handles[manners] = (struct colld_group){group, manners};
    group->job = job;
    group->references = 1;
    group->rank = rank;
    group->size = venue.charter.head->size;
    group->failed_from = NEVER_FAILED;
    STAILQ_INIT(&group->running);
    TAILQ_INIT(&group->pair_calls);
    LIST_INSERT_HEAD(&job->groups, group, in_job);
    job->references++;
    return group;
}

static void notify(const struct job *job, uint64_t id, struct attach_request *notice) {
    struct error ignored;
    notice->group = id;
    attach_notify(job->socket, notice, &ignored);
}

void group_notify(const struct group *group, struct attach_request *notice) {
    notify(group->job, group_charter(group)->head->id, notice);
}

/* The other ranks may have made the group, and must not wait in it for this one. */
static colld_status give_up(const struct job *job, uint64_t id, const struct error *cause) {
    FAIL(cause->status, "rank %u on %s cannot make a group: %s", job->world->rank,
         group_charter(job->world)->head->host, cause->text);
    notify(job, id, &(struct attach_request){.kind = ATTACH_GROUP_FAIL, .failure = *last_error()});
    notify(job, id, &(struct attach_request){.kind = ATTACH_GROUP_CLOSE});
    return last_error()->status;
}

colld_status group_open(struct job *job, uint64_t id, uint64_t ledger, const uint32_t *world_ranks,
                        uint32_t size, uint32_t rank, colld_group **handle) {
    memcpy(hall_rank_list(job->premises.hall, job->world->size, job->local_rank), world_ranks,
           size * sizeof *world_ranks);
    struct attach_request request = {
        .kind = ATTACH_GROUP_OPEN, .group = id, .open = {size, ledger}};
    struct attach_files files;
    struct error result;
    if (attach_call(job->socket, &request, &result, &files) != COLLD_OK)
        return give_up(job, id, &result);

    struct group *group = group_create(job, &files, rank);
    attach_files_close(&files);
    if (!group)
        return give_up(job, id, last_error());
    *handle = group->handles;
    return COLLD_OK;
}

void group_read_breakage(const struct group *group, struct error *error) {
    bool found_here = group->failed_from != NEVER_FAILED;
    *error = found_here ? group->failure : group_charter(group)->head->breakage;
    text_make_printable(error->text, sizeof error->text);
}

void group_add_context(const struct group *group, const char *call, struct error *error) {
    error_set(error, error->status, "job \"%s\"%s, %s, rank %u on %s: %s", group->job->name,
              group == group->job->world ? "" : ", in a subgroup", call, group->rank,
              group_charter(group)->head->host, error->text);
}

static bool is_idle(const void *subject) {
    const struct group *group = subject;
    return STAILQ_EMPTY(&group->running) && TAILQ_EMPTY(&group->pair_calls);
}

void group_close(struct group *group) {
    drive_until(group->job, is_idle, group);
    pairs_close_group(group);
    group_dismantle(group);
}

void group_dismantle(struct group *group) {
    group->closed = true;
    if (!group->job->leaving)
        group_notify(group, &(struct attach_request){.kind = ATTACH_GROUP_CLOSE});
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

int colld_node_count(const colld_group *group) {
    return group ? (int)group_charter(group->group)->partitions[GROUPING_NODES].count : -1;
}

static const struct seat *find_seat(const colld_group *group, int rank) {
    bool exists = group && (uint32_t)rank < group->group->size;
    return exists ? &group_charter(group->group)->seats[rank] : NULL;
}

int colld_world_rank(const colld_group *group, int rank) {
    const struct seat *seat = find_seat(group, rank);
    return seat ? (int)seat->world_rank : -1;
}

int colld_node(const colld_group *group, int rank) {
    const struct seat *seat = find_seat(group, rank);
    return seat ? (int)seat->node : -1;
}
