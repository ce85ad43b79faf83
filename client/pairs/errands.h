/* The errands that are running, and the faults that end them. The caller holds the job's lock.
 *
 * When a group breaks, all its errands fail. When a rank merely leaves it, only those fail that
 * wait for that rank, and what it sent before still counts. */
#pragma once

#include "client/state.h"

/* The request's `errand` and `record` are set. */
void errand_begin(struct colld_request *request);

/* With `failure` NULL, it has succeeded. */
void errand_end(struct colld_request *request, const struct error *failure);

/* Waits for other ranks like a blocking receive, but until `is_over`. */
struct vigil {
    unsigned call;
    uint32_t peer;   /* Whose leaving ends it, or NO_PEER. */
    uint64_t number; /* For the journal. */
    bool (*is_over)(const void *subject);
    const void *subject;
};
colld_status errand_keep_vigil(struct group *group, const struct vigil *vigil, struct error *error);

/* Marks the errands that can no longer succeed, unless by packets that have already come. Read
 * those, and then fail them. */
bool errands_doom(struct job *job);
void errands_fail_doomed(struct job *job);

/* Now and then: keeps the deadlines, and has the daemon say who has left. */
void errands_watch(struct job *job, uint64_t now_ns);

/* Whether the oldest errand waits for another node. */
bool errands_wait_far(const struct job *job);
