#include "daemon/closing.h"

#include "daemon/base/alloc.h"
#include "daemon/council.h"
#include "daemon/minutes.h"
#include "daemon/tidings.h"

static void adjourn(struct council *council) {
    struct job *job = council->job;
    council_destroy(council);
    job_destroy_if_unneeded(job);
}

static void note_nodes_left_out(const struct council *council) {
    bool *was_heard = must_allocate(council->job->share->node_count, sizeof *was_heard);
    for (uint32_t i = 0; i < council->about.size; i++)
        was_heard[council_seat(council, i)->node] |= council->present[i] != PRESENCE_UNHEARD;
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
        uint32_t node = council_seat(council, i)->node;
        if (council->present[i] != PRESENCE_HERE)
            continue;
        struct error ignored;
        struct ballot ballot = council_say(council, WORD_DECIDED, node);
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

void closing_decide(struct council *council) {
    struct ballot decided = council_say(council, WORD_DECIDED, 0);
    minutes_record(council->job, &decided);
    note_nodes_left_out(council);
    for (uint32_t place = 0; place < council->delegate_count; place++)
        council_answer(council, &council->delegates[place], WORD_DECIDED);
    if (council->about.verdict.motions == MOTION_SHRINK)
        announce_shrink(council);
    tidings_of_verdict(council->job, &decided, council->lines);
    adjourn(council);
}

/* Those who have voted for this node are on its side, and fail with it. The others may still
 * count its ranks among the survivors, whose councils must not wait for them. */
void closing_drop_out(struct council *council) {
    recent_add(&council->job->freed_groups, ballot_survivors_id(&council->about));
    councils_reconsider(council->job);
    minutes_record_exclusion(council->job, council->about.group);
    for (uint32_t place = 0; place < council->delegate_count; place++) {
        struct delegate *delegate = &council->delegates[place];
        council_answer(council, delegate, delegate->answered ? WORD_COUNTED_OUT : WORD_PASSED);
    }
    tidings_of_exclusion(council->job, council->lines);
    adjourn(council);
}
