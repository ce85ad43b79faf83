/* Moves requests along: posts them, opens them, works on them and finishes them. It never waits.
 * The caller holds the job's lock. */
#pragma once

#include "client/state.h"

/* Queues a request behind the others of its group. */
void progress_submit(struct colld_request *request);

/* The short way for a small call of equal blocks, when the job has nothing else to do: it spins for
 * a moment until the members that it needs have posted, and computes the result. Returns false,
 * with the request still running, in every other case. */
bool progress_express(struct colld_request *request);

/* One bounded pass over the job's busy groups and its lines. */
enum outcome progress_job(struct job *job, enum effort effort);

/* They fail the operations from this one on, or all unfinished ones, here and on the other ranks.
 */
void progress_fail_group(struct group *group, uint64_t operation, const struct error *why);
void progress_fail_job(struct job *job, const struct error *why);

/* Returns the failure that the group's next operation would meet, and only then sets `error`. */
colld_status progress_check(const struct group *group, struct error *error);

/* They fail the group's pair calls and its unfinished operations, on all its ranks. */
void progress_break_group(struct group *group, const struct error *why);
void progress_break_for_memory(struct group *group);

/* Marks a request, whose result is set, as finished. */
void progress_finish(struct colld_request *request);

/* Marks a finished request as reported. */
void progress_report(struct colld_request *request);
