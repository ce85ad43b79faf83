/* What is kept of a failed job after its last rank here has gone, for `colldctl trace`. */
#pragma once

#include "daemon/job.h"

struct remains {
    uint64_t id;
    uint32_t uid;
    struct attach_join join;
    struct error failure;
    struct node_info *nodes;
    uint32_t node_count;
    uint8_t *excerpts;
    size_t bytes;
    struct event *expiry;
    LIST_ENTRY(remains) among_all;
};

/* For a job that is ending. It keeps nothing of one that has not failed. */
void remains_keep(const struct job *job);

const struct remains *remains_find(uint64_t id);

/* Newest first. */
void remains_visit(void (*visit)(const struct remains *remains, void *context), void *context);
void remains_clear(void);
