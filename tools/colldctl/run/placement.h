/* Decides which node or host each rank of a job runs on. */
#pragma once

#include "tools/colldctl/run/job.h"

/* Fills `node_of_rank`. `how` is the text of --placement, or NULL. Returns an exit status, having
 * explained a failure. */
int placement_apply(struct job_options *job, const char *how);
