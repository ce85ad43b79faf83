#include "daemon/rollout.h"

#include "daemon/base/alloc.h"
#include "daemon/roster.h"
#include "daemon/service.h"
#include "proto/charter.h"

enum { RETRY_MS = 20 };

static struct event *retry;

static struct control_notice notice_about(const struct roster *roster,
                                          const struct record *record) {
    return (struct control_notice){.job = roster->job, .group = record->id, .ledger = roster->id};
}

static bool is_open_everywhere(const struct roster *roster, const struct record *record) {
    for (uint32_t i = 0; i < record->size; i++)
        if (!record->is_open_on[roster->ranks[record->ranks[i]].node])
            return false;
    return true;
}

void rollout_to_group(struct roster *roster, struct record *record) {
    if (record->table_version == service.table_version || record->round.unanswered > 0 ||
        record->fault.operation != NEVER_FAILED || roster->nodes_unready > 0 ||
        !is_open_everywhere(roster, record))
        return;

    struct control_notice notice = notice_about(roster, record);
    size_t bytes;
    const char *text = table_text(service.table, &bytes);
    record->table_version = service.table_version;
    record->round.from = 0;
    record->round.ways = WAY_REPLACE | WAY_APPEND | WAY_LATER;
    for (uint32_t index = 0; index < roster->node_count; index++) {
        struct node *node = &roster->nodes[index];
        if (!record->is_open_on[index])
            continue;
        if (node->link && node->table_version != service.table_version)
            link_send(node->link, CONTROL_TABLE, &notice, sizeof notice, text, bytes);
        node->table_version = service.table_version;
        record->round.unanswered++;
    }
    record_notify(roster, record, CONTROL_HOLD, &notice);
}

void rollout_to_roster(struct roster *roster) {
    struct record *record;
    LIST_FOREACH (record, &roster->records, in_roster)
        rollout_to_group(roster, record);
}

static void on_retry(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    rosters_visit(rollout_to_roster);
}

/* The group runs meanwhile, or it could not leave its older edition behind. */
static void retry_soon(void) {
    static const struct timeval delay = {.tv_usec = RETRY_MS * 1000L};
    if (!retry)
        retry = must(evtimer_new(service.base, on_retry, NULL));
    if (!evtimer_pending(retry, NULL))
        evtimer_add(retry, &delay);
}

void rollout_take_answer(struct roster *roster, const struct control_notice *answer) {
    struct record *record = index_find(&roster->records_by_id, answer->group);
    if (!record || record->round.unanswered == 0)
        return;
    record->round.from = MAX(record->round.from, answer->operation);
    record->round.ways &= answer->ways;
    if (--record->round.unanswered > 0)
        return;

    struct control_notice release = notice_about(roster, record);
    release.operation = record->round.from;
    release.ways = record->round.ways & WAY_REPLACE ? WAY_REPLACE : record->round.ways & WAY_APPEND;
    record_notify(roster, record, CONTROL_RELEASE, &release);
    if (record->round.ways == WAY_LATER)
        record->table_version = UINT64_MAX;
    if (record->table_version != service.table_version)
        retry_soon();
}

void rollout_lose_node(struct roster *roster, uint32_t node) {
    struct record *record;
    LIST_FOREACH (record, &roster->records, in_roster) {
        if (record->round.unanswered == 0 || !record->is_open_on[node])
            continue;
        struct control_notice release = notice_about(roster, record);
        record->round.unanswered = 0;
        record_notify(roster, record, CONTROL_RELEASE, &release);
    }
}

void rollout_stop(void) {
    if (retry)
        event_free(retry);
    retry = NULL;
}
