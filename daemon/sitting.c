#include "daemon/sitting.h"

#include "daemon/council.h"
#include "daemon/unread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_REDIALS = 3 };

const struct seat *council_seat(const struct council *council, uint32_t index) {
    return &council->job->seats[council->ranks[index]];
}

struct delegate *council_delegate(const struct council *council, uint32_t node) {
    for (uint32_t place = 0; place < council->delegate_count; place++)
        if (council->delegates[place].node == node)
            return &council->delegates[place];
    return NULL;
}

uint32_t council_place(const struct council *council, const struct delegate *delegate) {
    return (uint32_t)(delegate - council->delegates);
}

struct ballot council_say(const struct council *council, enum word word, uint32_t to) {
    struct ballot ballot = {council->about, council->ranks, council->present};
    ballot.message.word = word;
    ballot.message.from = council->job->share->node;
    ballot.message.to = to;
    return ballot;
}

void council_reconsider(const struct council *council) {
    event_active(council->turn, 0, 0);
}

void council_answer(const struct council *council, struct delegate *delegate, enum word word) {
    struct ballot ballot = council_say(council, word, delegate->node);
    if (delegate->asker_link)
        ballot_send(delegate->asker_link, &ballot);
    delegate->question = WORD_NONE;
}

void delegate_give_up(struct delegate *delegate, enum fate fate) {
    delegate->link = NULL;
    if (fate == FATE_CUT && delegate->redials++ < MAX_REDIALS)
        delegate->asked = WORD_NONE;
    else if (delegate->standing == STANDING_GOOD)
        delegate->standing = fate == FATE_DEAD ? STANDING_DEAD : STANDING_SILENT;
}

void council_ask(const struct council *council, struct delegate *delegate, enum word word) {
    if (delegate->standing != STANDING_GOOD || delegate->asked == word)
        return;
    struct error ignored;
    struct ballot ballot = council_say(council, word, delegate->node);
    delegate->asked = word;
    delegate->link = job_link_to(council->job, delegate->node, &ignored);
    if (delegate->link) {
        ballot_send(delegate->link, &ballot);
    } else {
        delegate_give_up(delegate, fate_of_errno(errno));
        council_reconsider(council);
    }
}

void council_destroy(struct council *council) {
    bool may_bring_file = council->own_vote.motions & MOTION_SHRINK;
    for (uint32_t rank = 0; rank < council->job->share->local_ranks; rank++) {
        if (council->lines[rank] >= 0 && may_bring_file)
            unread_close_later(council->lines[rank], council->job->uid);
        else if (council->lines[rank] >= 0)
            close(council->lines[rank]);
    }
    LIST_REMOVE(council, in_job);
    event_free(council->turn);
    free(council->ranks);
    free(council->present);
    free(council->lines);
    free(council->delegates);
    free(council);
}
