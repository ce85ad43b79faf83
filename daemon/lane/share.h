/* The memory of a job and of a group, which the main thread makes and the lanes use. It lasts until
 * the last of them lets go, since UCX may still be sending from it after its ranks have gone. */
#pragma once

#include "daemon/base/node.h"
#include "proto/board.h"
#include "proto/budget.h"
#include "proto/charter.h"
#include "proto/hall.h"

struct job_share {
    _Atomic unsigned references;
    uint64_t id;
    uint32_t node; /* This one, among: */
    uint32_t node_count;
    struct node_info *nodes;
    uint32_t size;
    uint32_t local_ranks;

    struct budget *budget; /* Its user's. */
    struct hall *hall;
    size_t hall_bytes;
    int hall_fd;
    int heap_fd;
    uint32_t lane_count;
    int lane_fds[MAX_LANES];
    /* For lanes to summon each other. A rank could make a write to the ones that it holds block. */
    int inner_fds[MAX_LANES];
    _Atomic bool crowded; /* The ranks leave a lane no core of its own. */
};

struct group_share {
    _Atomic unsigned references;
    struct job_share *job;
    struct charter charter;
    struct board board;
    uint64_t charge;
};

/* They return NULL with errno set. The caller fills in the ids and the nodes. */
struct job_share *job_share_create(uint32_t size, uint32_t node_count, uint32_t local_ranks,
                                   uint32_t lane_count);
void job_share_release(struct job_share *job);

/* The caller owns the two files. EDQUOT: the budget is spent. */
struct group_share *group_share_create(struct job_share *job, const struct seat *seats,
                                       uint32_t size, int *charter_fd, int *board_fd);
void group_share_release(struct group_share *group);
