/* Gathers excerpts of journals from a job's nodes. Each job in the report lists its "nodes", and
 * each of those has the "offset" and "bytes" of its excerpts in the data. */
#pragma once

#include "daemon/inspect/inquiry.h"

/* A sample of every running job. */
void top_pursue(struct inquiry *inquiry);

/* All that is left of one job, and how far each node's clock is ahead of this one's. */
void trace_pursue(struct inquiry *inquiry);
