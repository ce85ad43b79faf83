/* A group, as one of its nodes holds it. It is made when the first of its ranks here asks for it,
 * and lasts until all of them have ended it or are gone. */
#pragma once

#include "daemon/job.h"
#include "daemon/ledger.h"

struct group {
    uint64_t id;
    struct job *job;
    struct ledger *ledger;
    struct group_share *share;
    int charter_fd; /* Until every member has been given them. */
    int board_fd;

    enum { MEMBER_ABSENT, MEMBER_IN, MEMBER_ENDED } * states; /* By member. */
    uint32_t *members;                                        /* By local rank: one, or NO_RANK. */
    uint64_t *councils; /* By member: how many it has entered. */
    uint32_t absent;
    uint32_t unended;
    bool watches_departures;
    struct choices *next_choices; /* While it is held for a reload. */
    LIST_ENTRY(group) in_job;
};

colld_status group_create_world(struct job *job, struct error *why);

colld_status group_decide(const struct group *group, const struct table *table,
                          struct choices *choices, struct error *why);

/* What a client says of a group that it wants. `ranks` may be NULL. */
struct group_wish {
    uint64_t id;
    uint64_t ledger;
    const uint32_t *ranks;
    uint32_t count;
};

/* Adds world rank `rank` to the group. */
struct group *group_enter(struct job *job, const struct group_wish *wish, uint32_t rank,
                          struct error *why);

/* The member number of a world rank that is in the group now, or NO_RANK. */
uint32_t group_present_member(const struct group *group, uint32_t rank);

/* NO_RANK if the group has no such rank. */
uint32_t group_world_rank(const struct group *group, uint32_t rank);

/* Whether one of this node's ranks is gone, or has freed the group. It may not have made it yet. */
bool group_has_lost(const struct job *job, uint64_t id, uint32_t rank);

void group_close_files_if_unneeded(struct group *group);

/* Fails the operations that the rank had not finished. They may destroy groups. */
void groups_end_rank(struct job *job, uint32_t rank, const struct error *why);
void group_lose_rank(struct group *group, uint32_t rank, enum departure how);

/* Fails the operations from this one on. */
void group_fail_here(struct group *group, uint64_t operation, const struct error *why);
void group_fail_everywhere(struct group *group, uint64_t operation, const struct error *why);

/* For a rank that waits for a message. The keeper names each rank that ends the group. */
void group_watch_departures(struct group *group);
void group_note_departure(struct group *group, uint32_t rank);

/* A rank's deadline has passed. Each node is asked, and one with a member that has not posted the
 * operation fails it. */
void group_report_overdue(const struct group *group, uint64_t operation);
void group_blame_latecomer(struct group *group, uint64_t operation);

/* Fails the group if it has a rank on that node. */
void group_lose_node(struct group *group, uint32_t node, const struct error *why);
