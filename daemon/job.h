/* A job, as one of its nodes holds it. It lasts until its last rank here is gone, and the other
 * nodes need it for no council. */
#pragma once

#include "colls/select/table.h"
#include "daemon/base/index.h"
#include "daemon/base/recent.h"
#include "daemon/client.h"
#include "daemon/lane/share.h"

enum departure { DEPARTURE_FREED, DEPARTURE_LEFT, DEPARTURE_DIED };

/* One of this node's ranks. It outlasts the rank's client. */
struct resident {
    uint32_t rank;
    pid_t pid;
};

struct job {
    uint64_t id;
    uint32_t uid;
    struct attach_join join;
    LIST_HEAD(, ledger) ledgers;
    LIST_HEAD(, council) councils; /* Those that are still sitting. */
    struct index minutes;          /* Of the last that has ended, for each group. */
    struct event *pulse;
    struct table *table; /* The root's at the join, with which every group starts. */
    struct job_share *share;
    uint32_t lanes;     /* That all its nodes have. */
    struct seat *seats; /* By rank. */

    struct client **clients;    /* By local rank. NULL for one that is gone. */
    struct resident *residents; /* Likewise. */
    uint32_t ranks_left;
    bool started;
    struct error failure;  /* The first that was not a rank's orderly end. */
    struct error abortion; /* Once set, it answers every wish for a group or a council. */

    uint64_t since_ns;
    uint64_t logged_key; /* Of the last long wait that any node has logged, at: */
    uint64_t logged_ns;

    struct index groups_by_id;
    LIST_HEAD(, group) groups;
    uint32_t group_count;
    uint64_t indexes_in_use[MAX_GROUPS / 64];
    struct recent freed_groups; /* The ids of those that have ended here. */
    LIST_ENTRY(job) among_all;
};

/* From the root's map. Returns false if the map makes no sense. */
bool job_create(struct link *root, const struct control_map *map, const struct node_info *nodes,
                const struct map_rank *ranks, const char *table);
struct job *job_find(uint64_t id);
void jobs_visit(void (*visit)(const struct job *job, void *context), void *context);

/* The client of one of this node's ranks, or NULL if it is gone. */
static inline struct client *job_client(const struct job *job, uint32_t rank) {
    return job->clients[job->seats[rank].local_rank];
}

/* As link_to. */
struct link *job_link_to(const struct job *job, uint32_t node, struct error *why);

void job_destroy_if_unneeded(struct job *job);

/* What a ledger's keeper says. */
void job_receive(uint32_t kind, const struct control_notice *notice);

/* It may destroy the job. */
void job_lose_rank(struct job *job, uint32_t rank, enum departure how);
void job_describe_departure(const struct job *job, uint32_t rank, enum departure how,
                            struct error *why);

/* Logs and counts the job's first failure. */
void job_note_failure(struct job *job, const struct error *why);

void jobs_link_broken(struct link *link, enum fate fate, const struct error *why);
void jobs_lose_node(uint64_t id, const struct error *why);

/* For a daemon that is stopping. It tells no other node, since they see its links close. */
void jobs_fail_all(const struct error *why);

/* It follows clients_clear. */
void jobs_clear(void);

struct job_counts {
    uint64_t started;
    uint64_t failed;
    uint64_t live;
};
struct job_counts jobs_counts(void);
