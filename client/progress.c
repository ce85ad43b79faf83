#include "client/progress.h"

#include "client/group.h"
#include "client/journal.h"
#include "client/pairs/pairs.h"
#include "client/post.h"
#include "proto/attach.h"
#include "proto/patience.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

enum { EXPRESS_SPINS = 64, CROWDED_SPINS = 400 };

void progress_submit(struct colld_request *request) {
    struct group *group = request->group;
    request->state = REQUEST_RUNNING;
    request->number = group->submitted++;
    request->needs_driver = true;
    request->came_last = request->may_run_ahead = false;
    request->overdue = false;
    request->deadline_ns = group_deadline_ns(group);
    const struct order *order = &request->order;
    const struct signature *signature = &order->recipe.signature;
    journal_note_start(request, signature->fence ? CALL_FENCE : signature->collective,
                       request->number, MAX(order->bytes[SIDE_IN], order->bytes[SIDE_OUT]),
                       NO_PEER);
    group->driven++;
    if (STAILQ_EMPTY(&group->running))
        LIST_INSERT_HEAD(&group->job->busy, group, among_busy);
    STAILQ_INSERT_TAIL(&group->running, request, in_group);
    if (!group->unopened)
        group->unopened = request;
    if (!group->unposted)
        group->unposted = request;
}

static void add_context(struct colld_request *request) {
    const struct signature *signature = &request->order.recipe.signature;
    char call[48];
    snprintf(call, sizeof call, "%s #%" PRIu64,
             signature->fence ? "fence" : collectives[signature->collective].name,
             request->number + 1);
    group_add_context(request->group, call, &request->result);
}

static uint64_t failed_from(const struct group *group) {
    return MIN(group->failed_from, charter_failed_from(group_charter(group)));
}

static void read_failure(const struct group *group, struct error *error) {
    const struct charter *charter = group_charter(group);
    bool found_here = group->failed_from <= charter_failed_from(charter);
    *error = found_here ? group->failure : *charter_failure(charter);
    text_make_printable(error->text, sizeof error->text);
}

colld_status progress_check(const struct group *group, struct error *error) {
    if (group->submitted < failed_from(group))
        return COLLD_OK;
    read_failure(group, error);
    return error->status;
}

void progress_fail_group(struct group *group, uint64_t operation, const struct error *why) {
    if (operation >= failed_from(group) && group_is_broken(group))
        return;
    group->failed_from = operation;
    group->failure = *why;
    struct attach_request notice = {
        .kind = ATTACH_GROUP_FAIL, .operation = operation, .failure = *why};
    group_notify(group, &notice);
    hall_ring_always(group->job->premises.hall, sleepers_of_rank(group->job->local_rank));
}

void progress_break_group(struct group *group, const struct error *why) {
    const struct colld_request *first = STAILQ_FIRST(&group->running);
    progress_fail_group(group, first ? first->number : group->actor.finished, why);
}

void progress_break_for_memory(struct group *group) {
    struct error why;
    error_set(&why, COLLD_ERR_RESOURCE, "rank %u on %s is out of memory", group->rank,
              group_charter(group)->head->host);
    progress_break_group(group, &why);
}

void progress_fail_job(struct job *job, const struct error *why) {
    struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        progress_break_group(group, why);
}

/* The member that posts a call last wakes those that it has work for. */
static void wake_others(const struct group *group, const struct call *call, bool delegated) {
    const struct venue *venue = &group->actor.venue;
    if (call->direct || call->private_count[SIDE_IN] > 0 ||
        call->recipe.info->sizes == SIZES_PRIVATE)
        venue_ring_all(venue);
    else if (call->chunks > 1)
        venue_ring_helpers(venue);
    if (!delegated || call_is_light(call))
        return;
    uint32_t lanes = group->job->lane_count;
    for (uint32_t i = 0; i < MIN(call->chunks, lanes); i++)
        venue_summon(venue, (venue_lane_of(venue, 0) + i) % lanes);
}

static void open_next(struct group *group) {
    struct colld_request *request = group->unopened;
    struct call *call = actor_call(&group->actor, request->number);
    call->recipe = request->order.recipe;
    if (actor_open(&group->actor, request->order.data, &request->result) != COLLD_OK) {
        progress_fail_group(group, request->number, &request->result);
        return;
    }
    group->unopened = STAILQ_NEXT(request, in_group);
    if (call->recipe.info->sizes == SIZES_PRIVATE) {
        group->next_ticket += call->direct ? 0 : call->chunks;
        group->ticket_pending = false;
    }
    if (request->came_last)
        wake_others(group, call, !request->needs_driver);
}

void progress_finish(struct colld_request *request) {
    struct job *job = request->group->job;
    request->state = REQUEST_FINISHED;
    if (request->kind != REQUEST_BLOCKING && job->unreported++ == 0 && job->completion_fd >= 0)
        eventfd_write(job->completion_fd, 1);
}

static void finish_first(struct group *group) {
    struct colld_request *request = STAILQ_FIRST(&group->running);
    STAILQ_REMOVE_HEAD(&group->running, in_group);
    if (STAILQ_EMPTY(&group->running))
        LIST_REMOVE(group, among_busy);
    group->driven -= request->needs_driver;
    struct journal_record *record = journal_note_end(request);
    const struct recipe *recipe = &request->order.recipe;
    if (record && request->result.status == COLLD_OK)
        record->algorithm = recipe_is_local(recipe) ? NODE_LOCAL : recipe->choice.algorithm;
    progress_finish(request);
}

void progress_report(struct colld_request *request) {
    struct job *job = request->group->job;
    eventfd_t ignored;
    request->state = REQUEST_IDLE;
    if (request->kind != REQUEST_BLOCKING && --job->unreported == 0 && job->completion_fd >= 0)
        eventfd_read(job->completion_fd, &ignored);
}

static void succeed_first(struct group *group) {
    struct colld_request *request = STAILQ_FIRST(&group->running);
    const struct order *order = &request->order;
    if (order->final_output)
        memcpy(order->final_output, order->data[SIDE_OUT], order->bytes[SIDE_OUT]);
    request->result.status = COLLD_OK;
    post_free_entry(group, request->number);
    finish_first(group);
}

/* Returns whether the buffers can go back to the user. */
static bool take_back_buffers(const struct group *group, uint64_t operation) {
    const struct board *board = &group->actor.venue.board;
    board_withdraw(board, operation);
    return board->head->lent_sends == 0 || group->job->daemon_lost.status != COLLD_OK;
}

static void fail_all(struct group *group) {
    heap_stop_reuse(group->job->heap);
    while (!STAILQ_EMPTY(&group->running)) {
        struct colld_request *request = STAILQ_FIRST(&group->running);
        read_failure(group, &request->result);
        add_context(request);
        finish_first(group);
    }
    group->unopened = group->unposted = NULL;
}

static bool can_open(struct group *group) {
    return group->unopened != group->unposted && group->unopened->number < failed_from(group) &&
           actor_can_open(&group->actor);
}

/* A result from inputs that were withdrawn may be wrong. Its call waits to hear of the fault. */
static bool has_result(const struct group *group, const struct colld_request *request) {
    return request->number < group->actor.finished &&
           !board_is_withdrawn(&group->actor.venue.board, request->number);
}

static struct members awaited_by(const struct colld_request *request) {
    const struct actor *actor = &request->group->actor;
    const struct order *order = &request->order;
    return request->may_run_ahead ? actor_awaited(actor, &order->recipe, order->holds[SIDE_OUT])
                                  : board_everybody(&actor->venue.board);
}

/* Whether others may be waiting for this member's entry, and not for the last one. */
static bool lets_others_run_ahead(const struct order *order) {
    const struct collective_info *info = order->recipe.info;
    return order_is_direct(order) && order->holds[SIDE_IN] &&
           (info->sides[SIDE_IN].holders == HELD_BY_ROOT || info->family == FAMILY_SCAN);
}

/* For the first request, once `awaited` have posted it. */
static bool finish_unopened(struct colld_request *request, struct members awaited) {
    struct group *group = request->group;
    const struct order *order = &request->order;
    if (request->came_last)
        venue_ring_all(&group->actor.venue);
    struct operand output = {order->data[SIDE_OUT], entry_output_form(order->pour_flag)};
    if (!actor_run_unopened(&group->actor, &order->recipe, awaited, output, order->holds[SIDE_OUT]))
        return false;
    if (request->may_run_ahead && lets_others_run_ahead(order))
        venue_ring_all(&group->actor.venue);
    group->unopened = STAILQ_NEXT(request, in_group);
    succeed_first(group);
    return true;
}

static bool run_ahead(struct group *group) {
    struct colld_request *request = STAILQ_FIRST(&group->running);
    if (!request || request != group->unopened || !request->may_run_ahead ||
        request->number >= failed_from(group))
        return false;
    const struct board *board = &group->actor.venue.board;
    struct members awaited = awaited_by(request);
    bool have_posted = awaited.end - awaited.first == board->members
                           ? actor_can_open(&group->actor)
                           : board_first_absent(board, request->number, awaited) == awaited.end;
    return have_posted && finish_unopened(request, awaited);
}

static enum outcome progress_group(struct group *group, enum effort effort) {
    bool moved = false;
    while (group->unposted && group->unposted->number < failed_from(group) && post_next(group))
        moved = true;
    moved |= run_ahead(group);
    for (; can_open(group); moved = true)
        open_next(group);

    enum outcome outcome = actor_work(&group->actor, failed_from(group), effort);
    const struct colld_request *first;
    while ((first = STAILQ_FIRST(&group->running)) && has_result(group, first))
        succeed_first(group);
    if (first && first->number >= failed_from(group) && take_back_buffers(group, first->number)) {
        fail_all(group);
        moved = true;
    }
    return moved ? OUTCOME_WORKED : outcome;
}

static bool absentee_needs_this_core(const struct group *group, uint64_t number,
                                     struct members awaited) {
    const struct venue *venue = &group->actor.venue;
    const struct hall *hall = group->job->premises.hall;
    int16_t cpu = hall_own_cpu();
    for (; (awaited.first = board_first_absent(&venue->board, number, awaited)) < awaited.end;
         awaited.first++)
        if (hall_cpu(&hall->rank_cpus[venue_seat(venue, awaited.first)->local_rank]) == cpu)
            return true;
    return false;
}

/* On a crowded node, the last of a core's ranks to arrive does better to wait for the other cores,
 * whose ranks are taking their turns, than to wake its own for nothing. */
static bool arrive_soon(const struct group *group, uint64_t operation, struct members awaited) {
    bool crowded = hall_is_crowded(group->job->premises.hall);
    if (crowded && absentee_needs_this_core(group, operation, awaited))
        return false;
    for (uint32_t spins = crowded ? CROWDED_SPINS : EXPRESS_SPINS; spins > 0; spins--) {
        awaited.first = board_first_absent(&group->actor.venue.board, operation, awaited);
        if (awaited.first == awaited.end)
            return true;
        cpu_relax();
    }
    return false;
}

bool progress_express(struct colld_request *request) {
    struct group *group = request->group;
    const struct order *order = &request->order;
    if (!order->small || order->recipe.info->sizes != SIZES_EQUAL ||
        STAILQ_FIRST(&group->running) != request || LIST_NEXT(group, among_busy) ||
        request->number >= failed_from(group) || !post_next(group) || !order_is_direct(order))
        return false;
    struct members awaited = awaited_by(request);
    if (!(request->came_last || arrive_soon(group, request->number, awaited)) ||
        !finish_unopened(request, awaited))
        return false;
    post_reclaim_lines(group, request->number);
    group->last_express_bytes = order->packed_input_bytes;
    return true;
}

enum outcome progress_job(struct job *job, enum effort effort) {
    enum outcome outcome = OUTCOME_IDLE;
    for (struct group *group = LIST_FIRST(&job->busy), *next; group; group = next) {
        next = LIST_NEXT(group, among_busy);
        enum outcome own = progress_group(group, effort);
        outcome = MAX(outcome, own);
    }
    return MAX(outcome, pairs_progress(job, effort));
}
