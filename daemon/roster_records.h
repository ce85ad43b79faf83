/* What a ledger's keeper holds: the job's nodes, and a record of each group's faults. */
#pragma once

#include "daemon/base/index.h"
#include "daemon/control.h"

#include <sys/queue.h>

struct node {
    uint64_t id;
    char host[HOST_NAME_BYTES];
    struct link *link;      /* NULL until it has written, and once it is lost. */
    struct link *called_on; /* For the roll call, until it has spoken. */
    uint32_t ranks_left;
    bool ready;
    uint64_t table_version; /* That it has been sent. */
};

/* It lasts until all its ranks have ended it or are gone. */
struct record {
    uint64_t id;
    uint32_t size;
    uint32_t unended;
    uint32_t *ranks; /* Ascending. */
    bool *ended;
    bool *is_open_on; /* By node. */
    bool *is_watched_on;
    struct control_notice fault;    /* The earliest. */
    struct control_notice breakage; /* The first that is no departure, if its status is set. */
    uint64_t inquired;              /* One past the last operation that was reported as overdue. */

    uint64_t table_version; /* That it uses, or that the round under way is for. */
    struct {
        uint32_t unanswered;
        uint64_t from;
        uint64_t ways;
    } round;
    LIST_ENTRY(record) in_roster;
};

struct roster {
    uint64_t id;
    uint64_t job;
    uint32_t uid;
    struct attach_join join;
    struct map_rank *ranks;
    bool *gone;
    uint32_t ranks_left;
    struct node *nodes;
    uint32_t node_count;
    uint32_t nodes_unready;
    uint64_t table_version; /* With which its groups start. */
    struct index records_by_id;
    LIST_HEAD(, record) records;
    LIST_ENTRY(roster) among_all;
};

static inline const char *roster_host_of(const struct roster *roster, uint32_t rank) {
    return roster->nodes[roster->ranks[rank].node].host;
}

void records_open_world(struct roster *roster);

/* A node has made the group, and is told what has failed in it so far. */
struct record *records_open_group(struct roster *roster, uint32_t node, uint64_t id,
                                  const uint32_t *ranks, uint32_t count);

/* For a node's GROUP_END, GROUP_WATCH and GROUP_OVERDUE. */
void records_end_group(struct roster *roster, const struct control_notice *notice);
void records_watch_group(const struct roster *roster, uint32_t node, uint64_t id);
void records_ask_who_is_late(const struct roster *roster, const struct control_notice *notice);

/* Fails all that still needs the rank, in every group that it has not ended. */
void records_end_rank(struct roster *roster, uint32_t rank, const struct error *why);
void records_clear(struct roster *roster);

/* Tells every node that has the group. */
void record_notify(const struct roster *roster, const struct record *record, enum control_kind kind,
                   const struct control_notice *notice);
