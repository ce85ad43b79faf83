/* Reads the journals of a job's ranks on this node. The ranks may be writing them, and may write
 * anything, so each record is copied once and then checked. */
#pragma once

#include "daemon/inspect/clock.h"
#include "daemon/job.h"
#include "proto/excerpt.h"

#include <event2/buffer.h>

/* The most in one excerpt of a job, from all its nodes together and from any one. */
enum { MAX_JOB_RECORDS = 1 << 18, MAX_NODE_RECORDS = 1 << 17 };

const struct journal *journal_of(const struct job *job, uint32_t local_rank);

/* These give a record with `began` 0 if there is none, or none that makes sense. `back` is 0 for
 * the newest. */
struct journal_record journal_recent(const struct journal *journal, uint64_t count, uint64_t back);
struct journal_record journal_awaited(const struct journal *journal);

static inline uint64_t journal_count(const struct journal *journal) {
    return atomic_load_explicit(&journal->count, memory_order_acquire);
}

/* An excerpt for each rank, also for those that are gone, of its `most` newest records. */
void journals_write_excerpts(const struct job *job, uint64_t most, struct evbuffer *out);

/* Whether any rank's last call has failed. */
bool journals_end_in_failure(const struct job *job);
