/* The pair calls that are running, and the faults that end them. The caller holds the job's lock.
 *
 * When a group breaks, all its pair calls fail. When a rank merely leaves it, only those fail that
 * wait for that rank, and what it sent before still counts. */
#pragma once

#include "client/state.h"

/* The request's `pair` and `record` are set. */
void pair_call_begin(struct colld_request *request);

/* Takes it out of the list that it is in, and puts it last in `list`, unless that is NULL. */
void pair_call_move(struct colld_request *request, struct pair_call_list *list);

/* With `failure` NULL, it has succeeded. */
void pair_call_end(struct colld_request *request, const struct error *failure);

/* Waits for other ranks like a blocking receive, but until `is_over`. */
struct vigil {
    unsigned call;
    uint32_t peer;   /* Whose leaving ends it, or NO_PEER. */
    uint64_t number; /* For the journal. */
    bool (*is_over)(const void *subject);
    const void *subject;
};
colld_status pair_call_keep_vigil(struct group *group, const struct vigil *vigil,
                                  struct error *error);

/* Marks the pair calls that can no longer succeed, unless by packets that have already come. Read
 * those, and then fail them. */
bool pair_calls_doom(struct job *job);
void pair_calls_fail_doomed(struct job *job);

/* Now and then: keeps the deadlines, has the daemon say who has left, and reminds the lanes. */
void pair_calls_watch(struct job *job, uint64_t now_ns);

/* Whether the oldest pair call waits for another node. */
bool pair_calls_wait_far(const struct job *job);
