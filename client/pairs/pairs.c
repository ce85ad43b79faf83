#include "client/pairs/pairs.h"

#include "client/pairs/pair_calls.h"
#include "client/pairs/window.h"
#include "client/progress.h"

void pairs_fini(struct job *job) {
    mailbox_drop_strays(job);
    lines_fini(job);
}

static void take_packet(struct job *job, struct line *line, const struct packet *packet,
                        struct stretch data) {
    if (packet->kind <= PACKET_DATA) {
        mailbox_take_packet(job, line, packet, data);
        return;
    }
    struct colld_window *window = index_find(&job->windows, packet->subject);
    if (!window || group_is_broken(window->group))
        return;
    if (packet->kind == PACKET_GOT)
        origin_take_answer(window, packet, data);
    else
        target_take_access(window, line, packet, data);
}

enum outcome pairs_progress(struct job *job, enum effort effort) {
    if (!pairs_are_busy(job) && LIST_EMPTY(&job->talking) && !lines_have_news(&job->lines))
        return OUTCOME_IDLE;
    bool doomed = pair_calls_doom(job);
    enum outcome outcome = lines_read(job, doomed ? EFFORT_FULL : effort, take_packet);
    if (doomed) {
        pair_calls_fail_doomed(job);
        outcome = OUTCOME_WORKED;
    }
    outcome = MAX(outcome, origins_issue(job, effort));
    return MAX(outcome, lines_write(job, effort));
}

static struct line *line_in_transit(struct group *group, uint32_t rank) {
    struct line *line =
        index_find(&group->job->lines.by_rank, group_charter(group)->seats[rank].world_rank);
    return line && line->is_far && line->out.pipe && line->out.pipe->delivered < line->out.position
               ? line
               : NULL;
}

/* So that no word of this rank's leaving can overtake what it has sent. All are asked first, which
 * takes one round trip. */
static void await_receipts(struct group *group) {
    struct line **asked = calloc(group->size, sizeof(struct line *));
    if (!asked) {
        progress_break_for_memory(group);
        return;
    }
    for (uint32_t rank = 0; rank < group->size; rank++)
        if ((asked[rank] = line_in_transit(group, rank)))
            line_ask_for_receipt(group->job, asked[rank]);
    for (uint32_t rank = 0; rank < group->size; rank++) {
        struct vigil vigil = {CALL_SEND, rank, 0, line_has_receipt, asked[rank]};
        struct error ignored; /* Then nobody is left to receive it. */
        if (!asked[rank])
            continue;
        pair_call_keep_vigil(group, &vigil, &ignored);
        line_end_receipt(asked[rank]);
    }
    free(asked);
}

void pairs_close_group(struct group *group) {
    windows_close(group);
    if (group->mailbox || group->windows_made > 0)
        await_receipts(group);
    group->windows_made = 0;
    mailbox_close(group);
}
