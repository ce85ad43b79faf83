/* The charter: what the daemon tells a group's ranks on its node. They can only read it. */
#pragma once

#include "proto/choice.h"
#include "proto/error.h"

#include <stdatomic.h>

/* Where a rank is. */
struct seat {
    uint32_t world_rank;
    uint32_t node;       /* Among the job's nodes. */
    uint32_t local_rank; /* Among the job's ranks on that node. */
    uint32_t member;     /* Among the group's ranks on that node. */
};

#define NEVER_FAILED UINT64_MAX

/* The choices for the operations from one on. A reload rewrites an edition that nobody can be
 * using, so a group has two. One that is not in use starts at UINT64_MAX. */
struct edition {
    _Atomic uint64_t from;
    struct choices choices;
};

struct charter_head {
    /* The first operation that cannot complete. Earlier ones still do. */
    _Atomic uint64_t failed_from;
    _Atomic uint32_t failure_count; /* Its lowest bit picks the text that is not being written. */

    _Atomic uint32_t broken; /* By something worse than a departure, which `breakage` tells. */

    _Atomic uint32_t held; /* Nobody may post while the nodes agree on a new edition. */

    uint32_t size;
    uint32_t members;
    uint32_t node;
    uint32_t index; /* Of the group's bit in the hall. */
    uint32_t lanes; /* That every node of the job has, and so exchanges chunks on. */
    uint32_t participants[GROUPINGS];
    uint64_t id;
    uint64_t ledger;      /* Names the daemon's record of where the group's faults are kept. */
    uint64_t cache_bytes; /* Of this node's last level. */
    char host[HOST_NAME_BYTES];

    struct error failures[2];
    struct error breakage;
    struct edition editions[EDITIONS];
    /* A copy of the first edition, if that declines anything. A call that is declined takes no
     * number, so there is no operation at which ranks could agree to change it. */
    struct choices first_choices;
};

/* One way of gathering ranks into participants. Positions order the ranks by participant. */
struct partition {
    uint32_t count;
    uint32_t *participant_of; /* By rank. */
    uint32_t *position_of;    /* By rank. */
    uint32_t *rank_at;        /* By position. */
    uint32_t *start;          /* A participant's first position, and one past the last. */
};

/* One process's mapping of a charter. */
struct charter {
    struct charter_head *head;
    size_t bytes;
    struct seat *seats;     /* By rank. */
    uint32_t *member_ranks; /* Ascending, so a participant's members are consecutive. */
    struct partition partitions[GROUPINGS];
    /* By rank: whether it has ended the group. Kept only after ATTACH_GROUP_WATCH. */
    _Atomic uint8_t *departed;
};

/* For the daemon: makes and maps the charter of the ranks at `seats`, as seen from `node`, and
 * works out `member`, the partitions and the counts. Returns its file, or -1 with errno set. */
int charter_create(struct charter *charter, const struct seat *seats, uint32_t size, uint32_t node);

/* For the daemon, once it has written the first edition. */
void charter_keep_first_choices(struct charter *charter);

/* For a rank. Returns false with errno set. */
bool charter_map(struct charter *charter, int fd);
void charter_unmap(struct charter *charter);

/* Whether a failure tells more than those before it, which came to these two values. */
static inline bool failure_is_news(uint64_t operation, const struct error *why,
                                   uint64_t failed_from, bool broken) {
    return operation < failed_from || (!broken && why->status != STATUS_DEPARTED);
}

/* For the daemon's main thread. The first returns false if the failure is no news. */
bool charter_fail(struct charter *charter, uint64_t operation, const struct error *why);
void charter_note_departure(struct charter *charter, uint32_t world_rank);

const struct error *charter_failure(const struct charter *charter);

static inline uint64_t charter_failed_from(const struct charter *charter) {
    return atomic_load_explicit(&charter->head->failed_from, memory_order_acquire);
}

static inline uint32_t charter_edition_for(const struct charter *charter, uint64_t operation) {
    uint64_t first = charter->head->editions[0].from;
    uint64_t second = charter->head->editions[1].from;
    return second <= operation && (first > operation || first < second);
}

static inline bool charter_declines(const struct charter *charter,
                                    const struct signature *signature) {
    const struct charter_head *head = charter->head;
    return head->first_choices.declines &&
           choices_find(&head->first_choices, signature, head->size)->declined;
}

static inline uint32_t partition_width(const struct partition *partition, uint32_t participant) {
    return partition->start[participant + 1] - partition->start[participant];
}

/* A rank's place among the ranks of its participant. */
static inline uint32_t partition_offset(const struct partition *partition, uint32_t rank) {
    return partition->position_of[rank] - partition->start[partition->participant_of[rank]];
}
