#include "client/pairs/pair_calls.h"

#include "client/drive.h"
#include "client/group.h"
#include "client/journal.h"
#include "client/progress.h"

#include <stdio.h>

void pair_call_begin(struct colld_request *request) {
    struct group *group = request->group;
    struct pair_call *pair = &request->pair;
    request->state = REQUEST_RUNNING;
    request->came_last = false;
    request->deadline_ns = group_deadline_ns(group);
    pair->awaited = pair->peer;
    pair->doomed = false;
    pair->list = NULL;
    pair->shipment.line = NULL;
    if (TAILQ_EMPTY(&group->pair_calls))
        LIST_INSERT_HEAD(&group->job->talking, group, among_talking);
    TAILQ_INSERT_TAIL(&group->pair_calls, request, pair.in_group);
}

void pair_call_move(struct colld_request *request, struct pair_call_list *list) {
    if (request->pair.list)
        TAILQ_REMOVE(request->pair.list, request, pair.in_list);
    if (list)
        TAILQ_INSERT_TAIL(list, request, pair.in_list);
    request->pair.list = list;
}

static void withdraw(struct colld_request *request) {
    struct group *group = request->group;
    shipment_cancel(&request->pair.shipment);
    pair_call_move(request, NULL);
    TAILQ_REMOVE(&group->pair_calls, request, pair.in_group);
    if (TAILQ_EMPTY(&group->pair_calls))
        LIST_REMOVE(group, among_talking);
}

static void describe(const struct pair_call *pair, char *text, size_t capacity) {
    char peer[24] = "any rank";
    if (pair->peer != NO_PEER)
        snprintf(peer, sizeof peer, "rank %u", pair->peer);
    if (pair->call == CALL_FENCE)
        snprintf(text, capacity, "fence");
    else
        snprintf(text, capacity, "%s %s", pair->call == CALL_SEND ? "send to" : "recv from", peer);
}

void pair_call_end(struct colld_request *request, const struct error *failure) {
    withdraw(request);
    request->result.status = COLLD_OK;
    if (failure) {
        char call[48];
        describe(&request->pair, call, sizeof call);
        request->result = *failure;
        group_add_context(request->group, call, &request->result);
    }
    journal_note_end(request);
    progress_finish(request);
}

struct watchman {
    struct colld_request request;
    const struct vigil *vigil;
};

static bool vigil_is_over(const void *subject) {
    const struct watchman *watchman = subject;
    return watchman->request.state != REQUEST_RUNNING ||
           watchman->vigil->is_over(watchman->vigil->subject);
}

colld_status pair_call_keep_vigil(struct group *group, const struct vigil *vigil,
                                  struct error *error) {
    if (vigil->is_over(vigil->subject))
        return COLLD_OK;
    struct watchman watchman = {.vigil = vigil};
    struct colld_request *request = &watchman.request;
    request->group = group;
    request->kind = REQUEST_BLOCKING;
    request->pair = (struct pair_call){.call = vigil->call, .peer = vigil->peer};
    journal_note_start(request, vigil->call, vigil->number, 0, vigil->peer);
    pair_call_begin(request);
    drive_for(request, vigil_is_over, &watchman);
    if (request->state == REQUEST_RUNNING)
        pair_call_end(request, NULL);
    if (request->result.status != COLLD_OK)
        *error = request->result;
    return request->result.status;
}

static bool all_others_have_left(struct group *group) {
    const _Atomic uint8_t *departed = group_charter(group)->departed;
    while (group->first_present < group->size &&
           (group->first_present == group->rank || departed[group->first_present]))
        group->first_present++;
    return group->first_present == group->size;
}

/* Whoever a fence waits for has written all that it owes before it can leave. */
static bool is_deserted(struct group *group, const struct pair_call *pair) {
    if (pair->awaited != NO_PEER)
        return group_charter(group)->departed[pair->awaited];
    return pair->call == CALL_RECV && all_others_have_left(group);
}

/* Looking at all of them in each pass would take the square of their number. Those between the
 * oldest and the newest can wait for the watch. */
static bool may_have_deserted_calls(struct group *group) {
    return group->watches_departures &&
           (group->is_due_for_review ||
            is_deserted(group, &TAILQ_FIRST(&group->pair_calls)->pair) ||
            is_deserted(group, &TAILQ_LAST(&group->pair_calls, pair_call_list)->pair));
}

bool pair_calls_doom(struct job *job) {
    bool any = false;
    struct group *group;
    LIST_FOREACH (group, &job->talking, among_talking) {
        bool broken = group_is_broken(group);
        if (!broken && !may_have_deserted_calls(group))
            continue;
        group->is_due_for_review = false;
        struct colld_request *request;
        TAILQ_FOREACH (request, &group->pair_calls, pair.in_group) {
            request->pair.doomed = broken || is_deserted(group, &request->pair);
            any |= request->pair.doomed;
        }
    }
    return any;
}

static void explain_doom(const struct group *group, const struct pair_call *pair,
                         struct error *why) {
    if (group_is_broken(group))
        group_read_breakage(group, why);
    else if (pair->awaited == NO_PEER)
        error_set(why, COLLD_ERR_PEER_LOST,
                  "all other ranks have left the job or freed this group, and sent nothing that "
                  "fits; every receive needs a send");
    else
        error_set(why, COLLD_ERR_PEER_LOST,
                  "rank %u has left the job or freed this group without its part in this message; "
                  "every send needs a receive, and every receive a send",
                  pair->awaited);
}

void pair_calls_fail_doomed(struct job *job) {
    for (struct group *group = LIST_FIRST(&job->talking), *next; group; group = next) {
        next = LIST_NEXT(group, among_talking);
        for (struct colld_request *request = TAILQ_FIRST(&group->pair_calls), *later; request;
             request = later) {
            later = TAILQ_NEXT(request, pair.in_group);
            if (!request->pair.doomed)
                continue;
            struct error why;
            explain_doom(group, &request->pair, &why);
            pair_call_end(request, &why);
        }
    }
}

static void watch_deadline(struct group *group, uint64_t now_ns) {
    const struct colld_request *oldest = TAILQ_FIRST(&group->pair_calls);
    if (!oldest->deadline_ns || now_ns < oldest->deadline_ns)
        return;
    char call[48];
    struct error why;
    describe(&oldest->pair, call, sizeof call);
    error_set(&why, COLLD_ERR_TIMEOUT,
              "the deadline of rank %u on %s has passed in a %s; see colldctl why, or raise the "
              "deadline",
              group->rank, group_charter(group)->head->host, call);
    progress_break_group(group, &why);
}

void pair_calls_watch(struct job *job, uint64_t now_ns) {
    lines_remind_lanes(job);
    struct group *group;
    LIST_FOREACH (group, &job->talking, among_talking) {
        watch_deadline(group, now_ns);
        group->is_due_for_review = true;
        if (group->watches_departures || charter_failed_from(group_charter(group)) == NEVER_FAILED)
            continue;
        group->watches_departures = true;
        group_notify(group, &(struct attach_request){.kind = ATTACH_GROUP_WATCH});
    }
}

bool pair_calls_wait_far(const struct job *job) {
    const struct group *group = LIST_FIRST(&job->talking);
    if (!group)
        return false;
    const struct charter *charter = group_charter(group);
    uint32_t peer = TAILQ_FIRST(&group->pair_calls)->pair.awaited;
    return peer == NO_PEER ? charter->head->members < group->size
                           : charter->seats[peer].node != charter->head->node;
}
