#include "client/request.h"

#include "client/deputy.h"
#include "client/drive.h"
#include "client/group.h"
#include "client/last_error.h"
#include "client/progress.h"
#include "client/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { CALLS_PER_WATCH = 64 };

static const char *name_of(const struct arguments *arguments) {
    return arguments->spreads ? "spread" : collectives[arguments->collective].name;
}

static colld_status prepare_order(struct colld_request *request,
                                  const struct arguments *arguments) {
    struct group *group = request->group;
    colld_status status = order_init(&request->order, arguments, group_charter(group), group->rank,
                                     &group->memo, &request->result);
    if (status != COLLD_OK || !arguments->pours)
        return status;
    status = order_pour(&request->order, arguments, group->rank, group->size, &request->result);
    if (status != COLLD_OK)
        order_fini(&request->order);
    return status;
}

/* The request's large error text is left unwritten: most calls never need it. */
static colld_status request_init(struct colld_request *request, struct group *group,
                                 enum request_kind kind, const struct arguments *arguments) {
    request->group = group;
    request->kind = kind;
    request->state = REQUEST_IDLE;
    request->is_pair_call = false;
    if (prepare_order(request, arguments) != COLLD_OK)
        return FAIL(request->result.status, "colld_%s on rank %u: %s", name_of(arguments),
                    group->rank, request->result.text);
    struct signature *signature = &request->order.recipe.signature;
    signature->fence = arguments->window > 0;
    signature->sizes_hash ^= signature->fence
                                 ? arguments->window
                                 : atomic_load_explicit(&group->label, memory_order_relaxed);
    if (arguments->is_own || !group->job->has_fallback ||
        !charter_declines(group_charter(group), signature))
        return COLLD_OK;
    order_fini(&request->order);
    /* It is no rare event, so the text is not formatted. */
    last_error()->status = COLLD_DECLINED;
    strcpy(last_error()->text, "this call is left to MPI");
    return COLLD_DECLINED;
}

static colld_status result_of(const struct colld_request *request) {
    if (request->result.status != COLLD_OK)
        *last_error() = request->result;
    return request->result.status;
}

/* A rank keeps the watch when it sleeps, but one whose calls stay on the node may never have to. */
static void submit(struct colld_request *request) {
    if (request->group->submitted % CALLS_PER_WATCH == CALLS_PER_WATCH - 1)
        watch_job(request->group->job);
    progress_submit(request);
}

colld_status request_allgather(struct group *group, const void *in, void *out, size_t bytes) {
    struct arguments arguments = {COLL_ALLGATHER, COLLD_BYTE,
                                  .sides = {{in, .count = bytes}, {out, .count = bytes}},
                                  .is_own = true};
    return request_submit(group->handles, &arguments, NULL);
}

colld_status request_run(struct group *group, const struct arguments *arguments) {
    struct colld_request request;
    colld_status status = request_init(&request, group, REQUEST_BLOCKING, arguments);
    if (status != COLLD_OK)
        return status;
    submit(&request);
    if (!progress_express(&request))
        drive_until_finished(&request);
    order_fini(&request.order);
    return result_of(&request);
}

static void start(struct colld_request *request) {
    if (request->is_pair_call)
        mailbox_start(request);
    else
        submit(request);
    deputy_take_over(request->group->job);
    if (request->group->driven > 0)
        deputy_note_start(request->group->job);
}

static void request_free(struct colld_request *request) {
    if (!request->is_pair_call)
        order_fini(&request->order);
    free(request);
}

/* Takes a request that is ready, and gives it to the user. */
static colld_status hand_out(struct colld_request *made, colld_request **request) {
    struct group *group = made->group;
    if (group->job->requests == MAX_REQUESTS) {
        request_free(made);
        return FAIL(COLLD_ERR_RESOURCE, "a rank can have %d requests; wait for some, or free them",
                    MAX_REQUESTS);
    }
    group->job->requests++;
    group->references++;
    *request = made;
    if (made->kind == REQUEST_NONBLOCKING)
        start(made);
    return COLLD_OK;
}

static enum request_kind kind_for(const colld_group *handle) {
    return handle->manners & MANNER_PERSISTENT ? REQUEST_PERSISTENT : REQUEST_NONBLOCKING;
}

static colld_status make_request(colld_group *handle, const struct arguments *arguments,
                                 colld_request **request) {
    struct colld_request *made = malloc(sizeof *made);
    if (!made)
        return fail_out_of_memory();
    colld_status status = request_init(made, handle->group, kind_for(handle), arguments);
    if (status == COLLD_OK)
        return hand_out(made, request);
    free(made);
    return status;
}

colld_status request_submit(colld_group *handle, struct arguments *arguments,
                            colld_request **request) {
    if (request)
        *request = NULL;
    if (!handle || ((handle->manners & MANNER_PERSISTENT) && !request))
        return FAIL(COLLD_ERR_INVALID, "colld_%s: `%s` is NULL", name_of(arguments),
                    handle ? "request" : "group");
    arguments->pours = handle->manners & MANNER_POURING;
    struct job *job = handle->group->job;
    job_lock(job);
    colld_status status =
        request ? make_request(handle, arguments, request) : request_run(handle->group, arguments);
    job_unlock(job);
    return status;
}

colld_status request_submit_pair_call(colld_group *handle, const struct pair_call *pair,
                                      colld_request **request) {
    struct colld_request blocking;
    struct colld_request *made = request ? malloc(sizeof *made) : &blocking;
    if (!made)
        return fail_out_of_memory();
    made->group = handle->group;
    made->kind = request ? kind_for(handle) : REQUEST_BLOCKING;
    made->state = REQUEST_IDLE;
    made->is_pair_call = true;
    made->pair = *pair;

    struct job *job = handle->group->job;
    job_lock(job);
    if (!request) {
        mailbox_start(made);
        drive_until_finished(made);
    }
    colld_status status = request ? hand_out(made, request) : result_of(made);
    job_unlock(job);
    return status;
}

colld_status colld_set_label(colld_group *group, uint32_t label) {
    if (!group)
        return fail_null(__func__, "group");
    atomic_store_explicit(&group->group->label, label, memory_order_relaxed);
    return COLLD_OK;
}

colld_group *colld_persistent(colld_group *group) {
    return group ? &group->group->handles[group->manners | MANNER_PERSISTENT] : NULL;
}

colld_group *colld_pouring(colld_group *group) {
    return group ? &group->group->handles[group->manners | MANNER_POURING] : NULL;
}

colld_status colld_start(colld_request *request) {
    if (!request)
        return fail_null(__func__, "request");
    colld_status status = COLLD_OK;
    job_lock(request->group->job);
    if (request->state != REQUEST_IDLE)
        status = FAIL(COLLD_ERR_INVALID, "colld_start: the request is running; wait for it first");
    else if (request->group->closed)
        status = FAIL(COLLD_ERR_INVALID, "colld_start: the request's group has been freed");
    else
        start(request);
    job_unlock(request->group->job);
    return status;
}

/* Takes a request that is not running, and the job's lock, and lets go of the lock. */
static colld_status report_and_unlock(colld_request **handle, bool always_free) {
    struct colld_request *request = *handle;
    struct group *group = request->group;
    colld_status status = COLLD_OK;
    if (request->state == REQUEST_FINISHED) {
        progress_report(request);
        status = result_of(request);
    }
    if (request->kind == REQUEST_PERSISTENT && !always_free) {
        job_unlock(group->job);
        return status;
    }
    request_free(request);
    *handle = NULL;
    group->job->requests--;
    group_release_and_unlock(group);
    return status;
}

static colld_status wait_for(colld_request **request, bool always_free) {
    if (!*request)
        return COLLD_OK;
    job_lock((*request)->group->job);
    if ((*request)->state == REQUEST_RUNNING)
        drive_until_finished(*request);
    return report_and_unlock(request, always_free);
}

colld_status colld_wait(colld_request *request) {
    return wait_for(&request, false);
}

colld_status colld_request_free(colld_request *request) {
    return wait_for(&request, true);
}

colld_status colld_test(colld_request *request, bool *complete) {
    if (!complete)
        return fail_null(__func__, "complete");
    *complete = true;
    if (!request)
        return COLLD_OK;

    struct job *job = request->group->job;
    job_lock(job);
    if (request->state == REQUEST_RUNNING) {
        watch_job(job);
        deputy_take_over(job);
    }
    if (request->state != REQUEST_RUNNING)
        return report_and_unlock(&request, false);
    job_unlock(job);
    *complete = false;
    return COLLD_OK;
}

colld_status colld_wait_all(colld_request **requests, size_t count) {
    if (!requests && count > 0)
        return fail_null(__func__, "requests");
    struct error first = {COLLD_OK};
    for (size_t i = 0; i < count; i++)
        if (wait_for(&requests[i], false) != COLLD_OK && first.status == COLLD_OK)
            first = *last_error();
    if (first.status != COLLD_OK)
        *last_error() = first;
    return first.status;
}

struct request_list {
    colld_request **requests;
    size_t count;
};

static size_t first_in_state(const struct request_list *list, enum request_state state) {
    size_t i = 0;
    while (i < list->count && !(list->requests[i] && list->requests[i]->state == state))
        i++;
    return i;
}

static bool wait_is_over(const void *subject) {
    const struct request_list *list = subject;
    return first_in_state(list, REQUEST_FINISHED) < list->count ||
           first_in_state(list, REQUEST_RUNNING) == list->count;
}

colld_status colld_wait_any(colld_request **requests, size_t count, size_t *index) {
    if (!index || (!requests && count > 0))
        return fail_null(__func__, index ? "requests" : "index");
    *index = count;
    struct job *job = NULL;
    for (size_t i = 0; i < count; i++) {
        if (requests[i] && job && requests[i]->group->job != job)
            return FAIL(COLLD_ERR_INVALID, "colld_wait_any: the requests belong to different jobs");
        job = requests[i] ? requests[i]->group->job : job;
    }
    if (!job)
        return COLLD_OK;

    struct request_list list = {requests, count};
    job_lock(job);
    drive_until(job, wait_is_over, &list);
    *index = first_in_state(&list, REQUEST_FINISHED);
    if (*index < count)
        return report_and_unlock(&requests[*index], false);
    job_unlock(job);
    return COLLD_OK;
}

colld_status colld_completion_fd(colld_group *group, int *fd) {
    if (!group || !fd)
        return fail_null(__func__, group ? "fd" : "group");
    struct job *job = group->group->job;
    colld_status status = COLLD_OK;
    job_lock(job);
    if (job->completion_fd < 0)
        job->completion_fd = eventfd(job->unreported > 0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (job->completion_fd < 0)
        status = FAIL(COLLD_ERR_RESOURCE, "cannot make a descriptor (%s)", strerror(errno));
    *fd = job->completion_fd;
    deputy_take_over(job);
    job_unlock(job);
    return status;
}
