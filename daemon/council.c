#include "daemon/council.h"

#include "daemon/base/alloc.h"
#include "daemon/minutes.h"
#include "daemon/service.h"
#include "daemon/tidings.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REDIALS = 3 };

/* One of the group's nodes, in the order of their first ranks. */
struct delegate {
    uint32_t node;
    uint32_t ranks;
    enum { STANDING_GOOD, STANDING_DEAD, STANDING_SILENT } standing;

    struct link *link; /* On which it was asked: */
    enum word asked;
    enum word answered;
    unsigned redials;

    struct link *asker_link; /* On which it waits for an answer to: */
    enum word question;
};

struct council {
    struct job *job;
    struct ballot_message about; /* Its verdict is the one that this node has accepted. */
    uint32_t *ranks;
    uint8_t *present;

    int *lines; /* By local rank: where a rank that has called hears the verdict, or -1. */
    struct verdict own_vote;

    struct delegate *delegates;
    uint32_t delegate_count;
    uint32_t own_place;
    uint32_t leader;
    bool has_voted;
    bool proposing;

    struct event *turn;
    LIST_ENTRY(council) in_job;
};

static const struct seat *seat_of(const struct council *council, uint32_t index) {
    return &council->job->seats[council->ranks[index]];
}

static bool is_here(const struct council *council, uint32_t index) {
    return seat_of(council, index)->node == council->job->share->node;
}

static struct delegate *delegate_of(const struct council *council, uint32_t node) {
    for (uint32_t place = 0; place < council->delegate_count; place++)
        if (council->delegates[place].node == node)
            return &council->delegates[place];
    return NULL;
}

static uint32_t place_of(const struct council *council, const struct delegate *delegate) {
    return (uint32_t)(delegate - council->delegates);
}

static struct ballot say(const struct council *council, enum word word, uint32_t to) {
    struct ballot ballot = {council->about, council->ranks, council->present};
    ballot.message.word = word;
    ballot.message.from = council->job->share->node;
    ballot.message.to = to;
    return ballot;
}

/* All steps are taken from the loop, never from inside another module's call. */
static void reconsider(const struct council *council) {
    event_active(council->turn, 0, 0);
}

static void answer(const struct council *council, struct delegate *delegate, enum word word) {
    struct ballot ballot = say(council, word, delegate->node);
    if (delegate->asker_link)
        ballot_send(delegate->asker_link, &ballot);
    delegate->question = WORD_NONE;
}

static void give_up_on(struct delegate *delegate, enum fate fate) {
    delegate->link = NULL;
    if (fate == FATE_CUT && delegate->redials++ < MAX_REDIALS)
        delegate->asked = WORD_NONE;
    else if (delegate->standing == STANDING_GOOD)
        delegate->standing = fate == FATE_DEAD ? STANDING_DEAD : STANDING_SILENT;
}

static void ask(const struct council *council, struct delegate *delegate, enum word word) {
    if (delegate->standing != STANDING_GOOD || delegate->asked == word)
        return;
    struct error ignored;
    struct ballot ballot = say(council, word, delegate->node);
    delegate->asked = word;
    delegate->link = job_link_to(council->job, delegate->node, &ignored);
    if (delegate->link) {
        ballot_send(delegate->link, &ballot);
    } else {
        give_up_on(delegate, fate_of_errno(errno));
        reconsider(council);
    }
}

static void destroy(struct council *council) {
    for (uint32_t rank = 0; rank < council->job->share->local_ranks; rank++)
        if (council->lines[rank] >= 0)
            close(council->lines[rank]);
    LIST_REMOVE(council, in_job);
    event_free(council->turn);
    free(council->ranks);
    free(council->present);
    free(council->lines);
    free(council->delegates);
    free(council);
}

/* Ending */

/* It may destroy the job. */
static void adjourn(struct council *council) {
    struct job *job = council->job;
    destroy(council);
    job_destroy_if_unneeded(job);
}

static void note_nodes_left_out(const struct council *council) {
    bool *was_heard = must_allocate(council->job->share->node_count, sizeof *was_heard);
    for (uint32_t i = 0; i < council->about.size; i++)
        was_heard[seat_of(council, i)->node] |= council->present[i] != PRESENCE_UNHEARD;
    for (uint32_t place = 0; place < council->delegate_count; place++)
        if (!was_heard[council->delegates[place].node])
            minutes_record_left_out(council->job, council->delegates[place].node);
    free(was_heard);
}

/* A node that has not started the survivors' ledger by the time that it is asked counts as gone.
 * So the verdict goes first, on the same link: to the ledger's keeper, and from there to all. */
static void announce_shrink(const struct council *council) {
    uint32_t own = council->job->share->node;
    bool *is_told = must_allocate(council->job->share->node_count, sizeof *is_told);
    is_told[own] = true;
    bool is_keeper = false;
    for (uint32_t i = 0; i < council->about.size; i++) {
        uint32_t node = seat_of(council, i)->node;
        if (council->present[i] != PRESENCE_HERE)
            continue;
        struct error ignored;
        struct ballot ballot = say(council, WORD_DECIDED, node);
        struct link *link = is_told[node] ? NULL : job_link_to(council->job, node, &ignored);
        is_told[node] = true;
        if (link)
            ballot_send(link, &ballot);
        is_keeper |= node == own;
        if (!is_keeper)
            break;
    }
    free(is_told);
}

static void decide(struct council *council) {
    struct ballot decided = say(council, WORD_DECIDED, 0);
    minutes_record(council->job, &decided);
    note_nodes_left_out(council);
    for (uint32_t place = 0; place < council->delegate_count; place++)
        answer(council, &council->delegates[place], WORD_DECIDED);
    if (council->about.verdict.motions == MOTION_SHRINK)
        announce_shrink(council);
    tidings_of_verdict(council->job, &decided, council->lines);
    adjourn(council);
}

/* Those who have voted for this node are on its side, and fail with it. The others may still
 * count its ranks among the survivors, whose councils must not wait for them. */
static void drop_out(struct council *council) {
    recent_add(&council->job->freed_groups, ballot_survivors_id(&council->about));
    councils_reconsider(council->job);
    minutes_record_exclusion(council->job, council->about.group);
    for (uint32_t place = 0; place < council->delegate_count; place++) {
        struct delegate *delegate = &council->delegates[place];
        answer(council, delegate, delegate->answered ? WORD_COUNTED_OUT : WORD_PASSED);
    }
    tidings_of_exclusion(council->job, council->lines);
    adjourn(council);
}

/* Voting */

static void adopt(struct council *council, const struct ballot *ballot) {
    council->about.verdict = ballot->message.verdict;
    memcpy(council->present, ballot->present, council->about.size);
}

/* A verdict that some node has accepted may already be decided, so the latest overrides all else.
 */
static void count_vote(struct council *council, const struct ballot *vote) {
    struct verdict *verdict = &council->about.verdict;
    if (vote->message.verdict.ballot > verdict->ballot)
        adopt(council, vote);
    if (verdict->ballot > 0)
        return;
    verdict->motions |= vote->message.verdict.motions;
    verdict->failed |= vote->message.verdict.failed;
    for (uint32_t i = 0; i < council->about.size; i++)
        if (council->present[i] == PRESENCE_UNHEARD)
            council->present[i] = vote->present[i];
}

static enum presence presence_of(const struct council *council, uint32_t index) {
    if (!is_here(council, index))
        return PRESENCE_UNHEARD;
    return group_has_lost(council->job, council->about.group, council->ranks[index])
               ? PRESENCE_GONE
               : PRESENCE_HERE;
}

static bool cast_own_vote(struct council *council) {
    for (uint32_t i = 0; i < council->about.size; i++)
        if (presence_of(council, i) == PRESENCE_HERE &&
            council->lines[seat_of(council, i)->local_rank] < 0)
            return false;
    for (uint32_t i = 0; i < council->about.size; i++)
        council->present[i] = (uint8_t)presence_of(council, i);
    council->about.verdict = council->own_vote;
    return true;
}

static bool has_quorum(const struct council *council) {
    uint32_t with = 0;
    uint32_t silent = 0;
    bool has_lowest = true;
    for (uint32_t place = 0; place < council->delegate_count; place++) {
        const struct delegate *delegate = &council->delegates[place];
        with += delegate->standing == STANDING_GOOD ? delegate->ranks : 0;
        silent += delegate->standing == STANDING_SILENT ? delegate->ranks : 0;
        has_lowest &= place >= council->own_place || delegate->standing == STANDING_DEAD;
    }
    return with > silent || (with == silent && has_lowest);
}

/* Returns whether all who are in good standing have answered. */
static bool canvass(struct council *council, enum word question, enum word wanted) {
    bool all = true;
    for (uint32_t place = council->own_place + 1; place < council->delegate_count; place++) {
        struct delegate *delegate = &council->delegates[place];
        if (delegate->answered != wanted)
            ask(council, delegate, question);
        all &= delegate->answered == wanted || delegate->standing != STANDING_GOOD;
    }
    return all;
}

static void lead(struct council *council) {
    if (!council->proposing) {
        if (!canvass(council, WORD_ASK, WORD_VOTE))
            return;
        if (!has_quorum(council)) {
            drop_out(council);
            return;
        }
        council->proposing = true;
        council->about.verdict.ballot = council->own_place + 1;
    }
    if (!canvass(council, WORD_PROPOSE, WORD_ACCEPTED))
        return;
    if (has_quorum(council))
        decide(council);
    else
        drop_out(council);
}

/* Once one leader has failed, more may have. Hailing ever more of the next ones at once keeps their
 * timeouts from adding up, without every node dialing every other. */
static void follow(struct council *council) {
    struct delegate *leader = &council->delegates[council->leader];
    for (uint32_t place = council->leader; place < MIN(4 * council->leader + 1, council->own_place);
         place++)
        ask(council, &council->delegates[place], WORD_HAIL);
    if (leader->question == WORD_ASK)
        answer(council, leader, WORD_VOTE);
}

static void on_turn(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct council *council = argument;
    if (minutes_show_exclusion(council->job, council->about.group)) {
        drop_out(council);
        return;
    }
    council->has_voted = council->has_voted || cast_own_vote(council);
    if (!council->has_voted)
        return;
    while (council->delegates[council->leader].standing != STANDING_GOOD)
        council->leader++;
    for (uint32_t place = 0; place < council->leader; place++)
        if (council->delegates[place].question != WORD_NONE)
            answer(council, &council->delegates[place], WORD_PASSED);
    if (council->leader == council->own_place)
        lead(council);
    else
        follow(council);
}

/* Convening */

static void seat_delegates(struct council *council) {
    const struct job_share *share = council->job->share;
    uint32_t *places = must_allocate(share->node_count, sizeof *places);
    council->delegates = must_allocate(share->node_count, sizeof *council->delegates);
    for (uint32_t i = 0; i < council->about.size; i++) {
        uint32_t node = seat_of(council, i)->node;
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
    council->turn = must(event_new(service.base, -1, 0, on_turn, council));
    LIST_INSERT_HEAD(&job->councils, council, in_job);
    return council;
}

static struct council *convene_group(const struct group *group, uint64_t sequence) {
    const struct charter *charter = &group->share->charter;
    struct council *council = convene(group->job, group->id, sequence, charter->head->size);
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
    if (member == NO_RANK || (previous && previous->lines[local_rank] >= 0)) {
        error_set(why, COLLD_ERR_INVALID,
                  "this rank is still in its last agree or shrink of the group");
        return -1;
    }
    int line[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, line) != 0) {
        error_set(why, COLLD_ERR_RESOURCE, "the daemon on %s cannot make a socket (%s); try again",
                  service.card.node.host, strerror(errno));
        return -1;
    }

    if (motion == MOTION_SHRINK)
        abort_for_shrink(group, rank);
    group->councils[member]++;
    struct council *council = find(group->job, group->id, sequence);
    if (!council)
        council = convene_group(group, sequence);
    council->lines[local_rank] = line[0];
    council->own_vote.motions |= motion;
    council->own_vote.failed |= !succeeded;
    reconsider(council);
    return line[1];
}

/* Messages */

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
    memcpy(council->ranks, question->ranks, message->size * sizeof *council->ranks);
    seat_delegates(council);
    return council;
}

static void take_question(struct council *council, struct delegate *from, struct link *link,
                          const struct ballot *ballot) {
    from->asker_link = link;
    from->question = ballot->message.word;
    if (ballot->message.word == WORD_PROPOSE && council->has_voted &&
        place_of(council, from) == council->leader) {
        adopt(council, ballot);
        answer(council, from, WORD_ACCEPTED);
    }
}

/* Returns false if the council has ended. */
static bool take_answer(struct council *council, struct delegate *from,
                        const struct ballot *ballot) {
    switch (ballot->message.word) {
    case WORD_VOTE:
        if (from->asked == WORD_ASK && from->standing == STANDING_GOOD && !council->proposing) {
            count_vote(council, ballot);
            from->answered = WORD_VOTE;
        }
        return true;
    case WORD_ACCEPTED:
        if (council->proposing)
            from->answered = WORD_ACCEPTED;
        return true;
    case WORD_DECIDED:
        adopt(council, ballot);
        decide(council);
        return false;
    case WORD_COUNTED_OUT:
        drop_out(council);
        return false;
    default:
        give_up_on(from, ballot->message.word == WORD_ABSENT ? FATE_DEAD : FATE_SILENT);
        return true;
    }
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

    struct delegate *from = delegate_of(council, message->from);
    if (from && place_of(council, from) != council->own_place &&
        message->size == council->about.size) {
        if (message->word <= WORD_PROPOSE)
            take_question(council, from, link, &ballot);
        else if (!take_answer(council, from, &ballot))
            return true;
    }
    reconsider(council);
    return true;
}

void councils_reconsider(struct job *job) {
    const struct council *council;
    LIST_FOREACH (council, &job->councils, in_job)
        reconsider(council);
}

void councils_link_broken(struct job *job, struct link *link, enum fate fate) {
    struct council *council;
    LIST_FOREACH (council, &job->councils, in_job) {
        for (uint32_t place = 0; place < council->delegate_count; place++) {
            struct delegate *delegate = &council->delegates[place];
            if (delegate->asker_link == link)
                delegate->asker_link = NULL;
            if (delegate->link == link)
                give_up_on(delegate, fate);
        }
        reconsider(council);
    }
}

void councils_clear(struct job *job) {
    for (struct council *council = LIST_FIRST(&job->councils), *next; council; council = next) {
        next = LIST_NEXT(council, in_job);
        destroy(council);
    }
    minutes_clear(job);
}
