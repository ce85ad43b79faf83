/* Fails every call of a job, present and future, on all its nodes. The daemon ends no process. */
#pragma once

#include "daemon/inspect/inquiry.h"
#include "daemon/job.h"

/* The job in the report lists its "nodes", with their responses. */
void abort_pursue(struct inquiry *inquiry);

void abort_here(struct job *job, const struct error *why);
