#include "daemon/voting.h"

#include "daemon/closing.h"
#include "daemon/group.h"
#include "daemon/minutes.h"

#include <string.h>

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

/* Then the ranks here will never make the survivors' group, nor any that comes from it. */
static bool has_missed_its_shrink(const struct council *council) {
    return !ledger_find(council->job, council->about.ledger) &&
           recent_has(&council->job->freed_groups, council->about.ledger);
}

static enum presence presence_of(const struct council *council, uint32_t index) {
    if (council_seat(council, index)->node != council->job->share->node)
        return PRESENCE_UNHEARD;
    return has_missed_its_shrink(council) ||
                   group_has_lost(council->job, council->about.group, council->ranks[index])
               ? PRESENCE_GONE
               : PRESENCE_HERE;
}

static bool cast_own_vote(struct council *council) {
    for (uint32_t i = 0; i < council->about.size; i++)
        if (presence_of(council, i) == PRESENCE_HERE &&
            council->lines[council_seat(council, i)->local_rank] < 0)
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
            council_ask(council, delegate, question);
        all &= delegate->answered == wanted || delegate->standing != STANDING_GOOD;
    }
    return all;
}

static void lead(struct council *council) {
    if (!council->proposing) {
        if (!canvass(council, WORD_ASK, WORD_VOTE))
            return;
        if (!has_quorum(council)) {
            closing_drop_out(council);
            return;
        }
        council->proposing = true;
        council->about.verdict.ballot = council->own_place + 1;
    }
    if (!canvass(council, WORD_PROPOSE, WORD_ACCEPTED))
        return;
    if (has_quorum(council))
        closing_decide(council);
    else
        closing_drop_out(council);
}

/* Once one leader has failed, more may have. Hailing ever more of the next ones at once keeps their
 * timeouts from adding up, without every node dialing every other. */
static void follow(struct council *council) {
    struct delegate *leader = &council->delegates[council->leader];
    for (uint32_t place = council->leader; place < MIN(4 * council->leader + 1, council->own_place);
         place++)
        council_ask(council, &council->delegates[place], WORD_HAIL);
    if (leader->question == WORD_ASK)
        council_answer(council, leader, WORD_VOTE);
}

void voting_take_turn(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct council *council = argument;
    if (minutes_show_exclusion(council->job, council->about.group)) {
        closing_drop_out(council);
        return;
    }
    council->has_voted = council->has_voted || cast_own_vote(council);
    if (!council->has_voted)
        return;
    while (council->delegates[council->leader].standing != STANDING_GOOD)
        council->leader++;
    for (uint32_t place = 0; place < council->leader; place++)
        if (council->delegates[place].question != WORD_NONE)
            council_answer(council, &council->delegates[place], WORD_PASSED);
    if (council->leader == council->own_place)
        lead(council);
    else
        follow(council);
}

void voting_take_question(struct council *council, struct delegate *from, struct link *link,
                          const struct ballot *ballot) {
    from->asker_link = link;
    from->question = ballot->message.word;
    if (ballot->message.word == WORD_PROPOSE && council->has_voted &&
        council_place(council, from) == council->leader) {
        adopt(council, ballot);
        council_answer(council, from, WORD_ACCEPTED);
    }
}

bool voting_take_answer(struct council *council, struct delegate *from,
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
        closing_decide(council);
        return false;
    case WORD_COUNTED_OUT:
        closing_drop_out(council);
        return false;
    default:
        delegate_give_up(from, ballot->message.word == WORD_ABSENT ? FATE_DEAD : FATE_SILENT);
        return true;
    }
}
