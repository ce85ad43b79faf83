#include "daemon/council.h"

#include "daemon/base/alloc.h"
#include "daemon/minutes.h"
#include "daemon/service.h"
#include "daemon/tidings.h"
#include "daemon/unread.h"
#include "daemon/voting.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

static void seat_delegates(struct council *council) {
    const struct job_share *share = council->job->share;
    uint32_t *places = must_allocate(share->node_count, sizeof *places);
    council->delegates = must_allocate(share->node_count, sizeof *council->delegates);
    for (uint32_t i = 0; i < council->about.size; i++) {
        uint32_t node = council_seat(council, i)->node;
        if (places[node] == 0)
            places[node] = ++council->delegate_count;
        council->delegates[places[node] - 1].node = node;
        council->delegates[places[node] - 1].ranks++;
    }
    council->own_place = places[share->node] - 1;
    free(places);
}

static struct council *find(const struct job *job, uint64_t group, uint64_t sequence) {
    struct council *council = LIST_FIRST(&job->councils);
    while (council && (council->about.group != group || council->about.sequence != sequence))
        council = LIST_NEXT(council, in_job);
    return council;
}

/* The caller writes the ranks, one of which must be on this node, and then seats the delegates. */
static struct council *convene(struct job *job, uint64_t group, uint64_t sequence, uint32_t size) {
    struct council *council = must_allocate(1, sizeof *council);
    council->job = job;
    council->about =
        (struct ballot_message){.job = job->id, .group = group, .sequence = sequence, .size = size};
    council->ranks = must_allocate(size, sizeof *council->ranks);
    council->present = must_allocate(size, sizeof *council->present);
    council->lines = must_allocate(job->share->local_ranks, sizeof *council->lines);
    memset(council->lines, 0xff, job->share->local_ranks * sizeof *council->lines);
    council->turn = must(event_new(service.base, -1, 0, voting_take_turn, council));
    LIST_INSERT_HEAD(&job->councils, council, in_job);
    return council;
}

static struct council *convene_group(const struct group *group, uint64_t sequence) {
    const struct charter *charter = &group->share->charter;
    struct council *council = convene(group->job, group->id, sequence, charter->head->size);
    council->about.ledger = group->ledger->id;
    for (uint32_t rank = 0; rank < charter->head->size; rank++)
        council->ranks[rank] = charter->seats[rank].world_rank;
    seat_delegates(council);
    return council;
}

/* Whatever failed first stays the reason, for the ranks that have not yet heard it. */
static void abort_for_shrink(struct group *group, uint32_t rank) {
    const struct charter *charter = &group->share->charter;
    struct error why = *charter_failure(charter);
    if (charter_failed_from(charter) == NEVER_FAILED)
        error_set(&why, COLLD_ERR_ABORTED,
                  "rank %u on %s is shrinking the group; all its ranks must call colld_shrink",
                  rank, service.card.node.host);
    group_fail_everywhere(group, 0, &why);
}

int council_enter(struct group *group, uint32_t rank, enum motion motion, bool succeeded,
                  struct error *why) {
    uint32_t member = group_present_member(group, rank);
    uint32_t local_rank = group->job->seats[rank].local_rank;
    uint64_t sequence = member == NO_RANK ? 0 : group->councils[member];
    const struct council *previous = find(group->job, group->id, sequence - 1);
    if (group->job->abortion.status != COLLD_OK) {
        *why = group->job->abortion;
        return -1;
    }
    if (member == NO_RANK || (previous && previous->lines[local_rank] >= 0)) {
        error_set(why, COLLD_ERR_INVALID,
                  "this rank is still in its last agree or shrink of the group");
        return -1;
    }
    if (motion == MOTION_SHRINK && !unread_admits(group->job->uid, why))
        return -1;
    int line[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, line) != 0) {
        error_set(why, COLLD_ERR_RESOURCE, "the daemon on %s cannot make a socket (%s); try again",
                  service.card.node.host, strerror(errno));
        return -1;
    }
    shutdown(line[0], SHUT_RD); /* So that no descriptor comes back: see discard.h. */

    if (motion == MOTION_SHRINK)
        abort_for_shrink(group, rank);
    group->councils[member]++;
    struct council *council = find(group->job, group->id, sequence);
    if (!council)
        council = convene_group(group, sequence);
    council->lines[local_rank] = line[0];
    if (council->since_ns == 0)
        council->since_ns = now_ns();
    council->own_vote.motions |= motion;
    council->own_vote.failed |= !succeeded;
    council_reconsider(council);
    return line[1];
}

static struct council *convene_for(struct job *job, const struct ballot *question) {
    const struct ballot_message *message = &question->message;
    bool has_rank_here = false;
    for (uint32_t i = 0; i < message->size; i++) {
        if (question->ranks[i] >= job->join.size)
            return NULL;
        has_rank_here |= job->seats[question->ranks[i]].node == job->share->node;
    }
    if (!has_rank_here || message->word > WORD_ASK)
        return NULL;
    struct council *council = convene(job, message->group, message->sequence, message->size);
    council->about.ledger = message->ledger;
    memcpy(council->ranks, question->ranks, message->size * sizeof *council->ranks);
    seat_delegates(council);
    return council;
}

bool council_receive(struct link *link, const void *body, size_t bytes) {
    struct ballot ballot;
    if (!ballot_parse(&ballot, body, bytes))
        return false;
    const struct ballot_message *message = &ballot.message;
    struct job *job = job_find(message->job);
    struct council *council = job ? find(job, message->group, message->sequence) : NULL;
    if (!council && !minutes_answer(job, link, &ballot) && job)
        council = convene_for(job, &ballot);
    if (!council)
        return true;

    struct delegate *from = council_delegate(council, message->from);
    if (from && council_place(council, from) != council->own_place &&
        message->size == council->about.size) {
        if (message->word <= WORD_PROPOSE)
            voting_take_question(council, from, link, &ballot);
        else if (!voting_take_answer(council, from, &ballot))
            return true;
    }
    council_reconsider(council);
    return true;
}

bool council_holds_rank(const struct job *job, uint32_t local_rank, struct council_wait *wait) {
    const struct council *council = LIST_FIRST(&job->councils);
    while (council && council->lines[local_rank] < 0)
        council = LIST_NEXT(council, in_job);
    if (!council || job->abortion.status != COLLD_OK)
        return false;
    *wait = (struct council_wait){council->about.group, council->about.sequence, council->since_ns,
                                  council->own_vote.motions};
    return true;
}

void councils_dismiss_ranks(const struct job *job, const struct error *why) {
    const struct council *council;
    LIST_FOREACH (council, &job->councils, in_job)
        tidings_of_failure(job, council->lines, why);
}

void councils_reconsider(struct job *job) {
    const struct council *council;
    LIST_FOREACH (council, &job->councils, in_job)
        council_reconsider(council);
}

void councils_link_broken(struct job *job, struct link *link, enum fate fate) {
    struct council *council;
    LIST_FOREACH (council, &job->councils, in_job) {
        for (uint32_t place = 0; place < council->delegate_count; place++) {
            struct delegate *delegate = &council->delegates[place];
            if (delegate->asker_link == link)
                delegate->asker_link = NULL;
            if (delegate->link == link)
                delegate_give_up(delegate, fate);
        }
        council_reconsider(council);
    }
}

void councils_clear(struct job *job) {
    for (struct council *council = LIST_FIRST(&job->councils), *next; council; council = next) {
        next = LIST_NEXT(council, in_job);
        council_destroy(council);
    }
    minutes_clear(job);
}
