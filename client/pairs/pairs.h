/* All traffic between pairs of ranks, for messages and windows, as the rest of the library sees it.
 * The caller holds the job's lock. */
#pragma once

#include "client/state.h"

void pairs_fini(struct job *job);

/* Whether there is work that no packet will announce. */
static inline bool pairs_are_busy(const struct job *job) {
    return !LIST_EMPTY(&job->issuing) || !TAILQ_EMPTY(&job->lines.writing);
}

/* Whether a packet may need this rank while the application computes. */
static inline bool pairs_are_exposed(const struct job *job) {
    return job->windows.root != NULL || !LIST_EMPTY(&job->talking);
}

/* One bounded pass. */
enum outcome pairs_progress(struct job *job, enum effort effort);

/* For a group with no pair call left. It may wait for the network. */
void pairs_close_group(struct group *group);
