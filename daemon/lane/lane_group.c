#include "daemon/lane/lane_group.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/exchange.h"
#include "daemon/lane/lane_job.h"
#include "daemon/lane/mail.h"

#include <string.h>
#include <time.h>

/* Of a member's buffers, in a call that is taken to be waiting on latency. */
#define HURRIED_BYTES (16 * KIB)

enum { LONG_CALL_CHUNKS = 8, STEP_ASIDE_NS = 20000 };

static uint64_t failed_from(const struct lane_group *group) {
    return MIN(group->failed_from, charter_failed_from(&group->share->charter));
}

/* The rank that woke the lane may have lost the core to it before leaving its call, and would start
 * its own work only when the transfer is over. A yield is not sure to give the core back. */
static void let_starter_return(const struct lane_group *group, const struct chunk *chunk) {
    const struct job_share *share = group->job->share;
    const struct call *call = chunk->call;
    if (share->crowded && call->chunks >= LONG_CALL_CHUNKS &&
        chunk->index < call->venue->charter.head->lanes &&
        call->number < call->venue->board.head->delegated_end && !hall_has_sleepers(share->hall))
        nanosleep(&(struct timespec){.tv_nsec = STEP_ASIDE_NS}, NULL);
}

static void on_exchange(struct actor *actor, const struct chunk *chunk) {
    struct lane_group *group =
        (struct lane_group *)((char *)actor - offsetof(struct lane_group, actor));
    struct lane *lane = group->job->lane;
    if (chunk->call->chunks == 1 &&
        chunk->call->footprint <= HURRIED_BYTES * group->share->board.members) {
        lane->hurried_job = group->job->id;
        lane->hurried_ns = lane->now_ns;
    }
    let_starter_return(group, chunk);
    exchange_start(group, chunk);
}

void lane_group_add(struct lane_job *job, struct group_share *share) {
    struct lane_group *group = must_allocate(1, sizeof *group);
    struct venue venue = {share->charter, share->board, &job->premises};
    if (!actor_init(&group->actor, &venue, NOBODY))
        must(NULL);
    group->actor.lane = job->lane->index;
    group->actor.start_exchange = on_exchange;
    group->id = share->charter.head->id;
    group->references = 1;
    group->failed_from = NEVER_FAILED;
    group->job = job;
    job->references++;
    group->share = share;
    share->references++;

    uint32_t index = share->charter.head->index;
    index_add(&job->groups, &group->id);
    job->by_index[index] = group;
    job->index_end = MAX(job->index_end, index + 1);
    hall_set_watched(job->share->hall, job->lane->index, index, false);
}

static void abandon_exchanges(struct lane_group *group, uint64_t from) {
    courier_cancel(group->job, group->id, from);
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        if (group->exchanges[slot] && exchange_chunk(group->exchanges[slot])->call->number >= from)
            exchange_abandon(group->exchanges[slot]);
}

void lane_group_remove(struct lane_group *group) {
    struct lane_job *job = group->job;
    abandon_exchanges(group, 0);
    recent_add(&job->removed_groups, group->id);
    for (struct parcel *parcel = stash_take_group(&job->stash, group->id), *next; parcel;
         parcel = next) {
        next = parcel->next;
        courier_repay(job, &parcel->header, parcel->bytes);
        free(parcel);
    }
    if (group->watched)
        TAILQ_REMOVE(&job->lane->watched, group, among_watched);
    index_remove(&job->groups, &group->id);
    job->by_index[group->share->charter.head->index] = NULL;
    lane_group_release(group);
}

void lane_group_release(struct lane_group *group) {
    if (--group->references > 0)
        return;
    actor_fini(&group->actor);
    group_share_release(group->share);
    lane_job_release(group->job);
    free(group);
}

static void set_watched(struct lane_group *group, bool watched) {
    struct lane *lane = group->job->lane;
    group->watched = watched;
    if (watched)
        TAILQ_INSERT_TAIL(&lane->watched, group, among_watched);
    else
        TAILQ_REMOVE(&lane->watched, group, among_watched);
    hall_set_watched(group->job->share->hall, lane->index, group->share->charter.head->index,
                     watched);
}

void lane_group_watch(struct lane_group *group) {
    if (!group->watched)
        set_watched(group, true);
}

void lane_group_unwatch(struct lane_group *group) {
    set_watched(group, false);
    if (lane_group_poll(group))
        lane_group_watch(group);
}

void lane_group_fail(struct lane_group *group, uint64_t operation, const struct error *why) {
    if (operation >= failed_from(group))
        return;
    group->failed_from = operation;
    mail_group_failed(group->job->id, group->id, operation, why);
    lane_group_watch(group);
}

/* When all members are done with an operation, one has seen all its exchanges end and all its
 * common tasks claimed. So a lane, which holds up no entry's reuse, can skip what it was not needed
 * for. */
static uint64_t first_needed(const struct lane_group *group) {
    return board_slowest_done(&group->actor.venue.board);
}

static bool open_next(struct lane_group *group) {
    struct actor *actor = &group->actor;
    if (actor->opened - actor->finished == RING_ENTRIES || actor->opened >= failed_from(group) ||
        !actor_can_open(actor))
        return false;
    actor_skip_to(actor, first_needed(group));
    uint64_t number = actor->opened;
    if (number >= failed_from(group) || !actor_can_open(actor))
        return false;

    struct error why;
    struct call *call = actor_call(actor, number);
    struct signature signature =
        signature_read_once(&board_entry(&actor->venue.board, 0, number)->signature);
    call->number = NEVER_FAILED; /* Until it is open, so that nothing is compared with it. */
    const struct charter *charter = &actor->venue.charter;
    bool opened = recipe_init(&call->recipe, &signature, charter, &why) == COLLD_OK;
    if (opened) {
        recipe_choose(&call->recipe, charter, charter_edition_for(charter, number));
        opened = actor_open(actor, NULL, &why) == COLLD_OK;
    }

    /* If it has ended meanwhile, what was read may be a mix of its entries and later ones. */
    atomic_thread_fence(memory_order_acquire);
    uint64_t needed = first_needed(group);
    if (needed > number || !opened)
        call->number = NEVER_FAILED;
    if (needed > number)
        actor_skip_to(actor, needed);
    else if (!opened)
        lane_group_fail(group, number, &why);
    return opened || needed > number;
}

static bool advance_exchanges(struct lane_group *group) {
    bool worked = false;
    for (uint64_t slots = group->actor.exchanging; slots; slots &= slots - 1) {
        struct exchange *exchange = group->exchanges[__builtin_ctzll(slots)];
        worked |= exchange && exchange_advance(exchange);
    }
    return worked;
}

bool lane_group_poll(struct lane_group *group) {
    if (failed_from(group) < group->actor.opened)
        abandon_exchanges(group, failed_from(group));
    bool worked = advance_exchanges(group);
    worked |= open_next(group);
    worked |= actor_work(&group->actor, failed_from(group), EFFORT_FULL) != OUTCOME_IDLE;
    if (worked) {
        group->worked = true;
        lane_job_note_work(group->job);
    }
    return worked;
}

static void fail_for_mismatch(struct lane_group *group, const struct call *call,
                              const struct header *header) {
    const struct charter *charter = &group->share->charter;
    const char *their_host = group->job->share->nodes[header->node].host;
    struct error why;
    if (call->number == header->address.operation)
        error_mismatch(&why, charter->member_ranks[0], charter->head->host, &call->recipe.signature,
                       header->address.from_rank, their_host, &header->signature);
    else
        error_set(&why, COLLD_ERR_MISMATCH,
                  "rank %u on %s called %s, but rank %u on %s did not; all ranks must make the "
                  "same calls in the same order",
                  header->address.from_rank, their_host,
                  signature_describe(&header->signature).text, charter->member_ranks[0],
                  charter->head->host);
    lane_group_fail(group, header->address.operation, &why);
}

bool lane_group_check_signature(struct lane_group *group, const struct call *call,
                                const struct header *header) {
    bool same = memcmp(&call->recipe.signature, &header->signature, sizeof header->signature) == 0;
    if (!same)
        fail_for_mismatch(group, call, header);
    return same;
}

bool lane_group_receive(struct lane_group *group, const struct header *header, const void *data,
                        size_t bytes) {
    const struct address *address = &header->address;
    if (address->operation >= failed_from(group))
        return true;
    if (!actor_has_begun(&group->actor, address->operation, address->chunk))
        return false;

    const struct call *call = actor_call(&group->actor, address->operation);
    bool is_known = call->number == address->operation;
    struct exchange *exchange =
        is_known && !call->direct ? group->exchanges[call_slot(call, address->chunk)] : NULL;
    if (exchange && exchange_chunk(exchange)->call == call &&
        exchange_chunk(exchange)->index == address->chunk) {
        exchange_receive(exchange, header, data, bytes);
        lane_group_watch(group);
    } else if (header->kind != MESSAGE_PROBE) {
        fail_for_mismatch(group, call, header); /* This node finished without it. */
    } else if (is_known) {
        lane_group_check_signature(group, call, header);
    }
    return true;
}
