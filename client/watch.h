/* What only time can tell: that the daemon has died or frozen, or that a deadline has passed.
 * Whoever waits or tests keeps the watch. The caller holds the job's lock. */
#pragma once

#include "client/state.h"

#define WATCH_INTERVAL_NS (250 * NS_PER_MS)

/* Does nothing before `job->next_watch_ns`. */
void watch_job(struct job *job);
