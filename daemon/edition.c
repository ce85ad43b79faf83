#include "daemon/edition.h"

#include "daemon/base/alloc.h"
#include "daemon/group.h"
#include "daemon/lane/lanes.h"
#include "daemon/usage.h"

static uint32_t newest_edition(const struct charter *charter) {
    return charter_edition_for(charter, UINT64_MAX - 1);
}

/* Once the group is held. A member that saw no hold may still be writing its next entry. */
static uint64_t first_unposted(const struct board *board) {
    uint64_t posted = 0;
    for (uint32_t member = 0; member < board->members; member++)
        for (uint64_t index = 0; index < RING_ENTRIES; index++)
            posted = MAX(posted, board_entry(board, member, index)->stamp >> ENTRY_FLAG_BITS);
    return posted + 1;
}

static void hold(struct group *group, struct control_notice *answer) {
    struct group_share *share = group->share;
    struct error why;
    if (!group->next_choices)
        group->next_choices = must_allocate(1, sizeof *group->next_choices);
    if (group_decide(group, group->ledger->table, group->next_choices, &why) != COLLD_OK) {
        log_warning("a group of job \"%s\" keeps its table: %s", group->job->join.job, why.text);
        return;
    }

    share->charter.head->held = true;
    uint64_t newest_from = share->charter.head->editions[newest_edition(&share->charter)].from;
    answer->operation = first_unposted(&share->board);
    answer->ways = WAY_LATER | (answer->operation <= newest_from ? WAY_REPLACE : 0) |
                   (board_slowest_done(&share->board) >= newest_from ? WAY_APPEND : 0);
}

/* No honest rank reads the edition now, but a lane may be led to. */
static void rewrite(struct group *group, uint32_t index, uint64_t from) {
    struct edition *edition = &group->share->charter.head->editions[index];
    usage_retire_edition(group->share, index);
    edition->from = UINT64_MAX;
    lanes_sync();
    edition->choices = *group->next_choices;
    edition->from = from;
}

static void release(struct group *group, const struct control_notice *notice) {
    struct charter_head *head = group->share->charter.head;
    uint32_t newest = newest_edition(&group->share->charter);
    if (head->held && notice->ways == WAY_REPLACE)
        rewrite(group, newest, head->editions[newest].from);
    else if (head->held && notice->ways == WAY_APPEND)
        rewrite(group, !newest, notice->operation);
    free(group->next_choices);
    group->next_choices = NULL;
    head->held = false;
    hall_ring(group->job->share->hall, SLEEPERS_ALL);
}

static void take_table(struct ledger *ledger, const char *text, size_t bytes) {
    struct error why;
    table_destroy(ledger->table);
    ledger->table = table_parse("the root's table", text, bytes, &why);
    if (!ledger->table)
        log_warning("%s", why.text);
}

void edition_receive(struct link *keeper, uint32_t kind, const struct control_notice *notice,
                     const char *text, size_t bytes) {
    struct job *job = job_find(notice->job);
    struct ledger *ledger = job ? ledger_find(job, notice->ledger) : NULL;
    struct group *group = ledger ? index_find(&job->groups_by_id, notice->group) : NULL;
    if (kind == CONTROL_TABLE && ledger) {
        take_table(ledger, text, bytes);
    } else if (kind == CONTROL_RELEASE && group) {
        release(group, notice);
    } else if (kind == CONTROL_HOLD) {
        struct control_notice answer = *notice;
        if (group && group->ledger->table)
            hold(group, &answer);
        control_notify(keeper, CONTROL_HELD, &answer);
    }
}
