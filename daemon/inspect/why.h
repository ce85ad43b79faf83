/* Finds out what a job is waiting for. It asks every node what its ranks are doing, and then who
 * has come to the calls that they wait in. */
#pragma once

#include "daemon/inspect/inquiry.h"
#include "daemon/job.h"

/* Each job in the report has its "waits", and the "nodes" that gave no answer. */
void why_pursue(struct inquiry *inquiry);

/* Logs the finding on a rank's wait, which has this key, if the rank is still waiting. */
void why_log(const struct job *job, uint32_t rank, uint64_t key);
