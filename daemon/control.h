/* The messages between a job's nodes and its root daemon.
 *
 * Each rank JOINs through its node. When all have, the root sends every node the MAP, waits until
 * all are READY to take the job's data, and says GO. From then on it passes on faults: nodes tell
 * it which groups they have and how far each rank got, and it tells them what can no longer finish.
 *
 * That record is a ledger. A shrink FOUNDs a new one, at a surviving node, for the group that it
 * makes and for that group's children, so a job can outlive its root. A node may have voted for
 * the shrink and given up before the verdict. The new keeper's ROLL_CALL finds that it MISSED it.
 */
#pragma once

#include "daemon/net/link.h"
#include "proto/attach.h"

enum control_kind {
    /* To the root. */
    CONTROL_JOIN = FIRST_USER_KIND,
    CONTROL_WITHDRAW,
    CONTROL_READY,
    CONTROL_FOUND,
    CONTROL_GROUP_OPEN,
    CONTROL_GROUP_END,
    CONTROL_GROUP_OVERDUE,
    CONTROL_GROUP_WATCH,
    CONTROL_RANK_GONE,
    CONTROL_HELD,
    CONTROL_MISSED,
    /* From the root. */
    CONTROL_REFUSE,
    CONTROL_MAP,
    CONTROL_GO,
    CONTROL_FAULT,
    CONTROL_DEPARTED, /* A rank has ended a group that the node watches. */
    CONTROL_WHO_IS_LATE,
    CONTROL_ROLL_CALL,
    CONTROL_TABLE, /* These three, and HELD: see rollout.h. */
    CONTROL_HOLD,
    CONTROL_RELEASE,
    /* Between any two nodes: see council.h. */
    CONTROL_COUNCIL,
    /* Likewise: see inspect/question.h. */
    CONTROL_QUESTION,
    CONTROL_ANSWER,
};

/* The id of the group that colld_join returns. */
#define WORLD_GROUP UINT64_C(0)
#define NO_RANK UINT32_MAX

/* JOIN and WITHDRAW. */
struct control_join {
    uint64_t client; /* Unique on its node. */
    uint32_t uid;
    struct attach_join join;
};

struct control_refuse {
    uint64_t client;
    struct error why;
};

/* Followed by a node_info for each node, a map_rank for each rank, and the text of the table. */
struct control_map {
    uint64_t job;
    struct attach_join join; /* As all ranks gave it, but for `rank`. */
    uint32_t uid;
    uint32_t node; /* The receiver's. */
    uint32_t node_count;
    uint32_t lanes;
    uint64_t table_bytes;
};

struct map_rank {
    uint64_t client;
    uint64_t node;
};

/* All the other kinds, each of which uses what it needs. FOUND and GROUP_OPEN are followed by world
 * ranks, and TABLE by its text. */
struct control_notice {
    uint64_t job;
    uint64_t group;
    uint64_t operation; /* The first that cannot finish. */
    uint32_t rank;      /* In the world: the one that has ended the group or is gone, or NO_RANK. */
    struct error why;
    uint64_t ledger; /* The first one has the job's id. */
    uint64_t ways;   /* In HELD, those that the node can take. In RELEASE, the one to take, or 0. */
};

/* How a group can take a new table. */
enum way {
    WAY_REPLACE = 1, /* Its newest edition, which no rank has reached. */
    WAY_APPEND = 2,  /* In place of its older edition, which all ranks have left behind. */
    WAY_LATER = 4,   /* Worth asking again. */
};

static inline void control_notify(struct link *link, enum control_kind kind,
                                  const struct control_notice *notice) {
    if (link)
        link_send(link, kind, notice, sizeof *notice, NULL, 0);
}

/* Hands a message to the roster or the job that it is for. Returns false if it is malformed. */
bool control_receive(struct link *link, uint32_t kind, const void *body, size_t bytes);
