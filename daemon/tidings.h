/* Tells this node's ranks how a council has ended. `lines` has a socket, or -1, for each of them.
 */
#pragma once

#include "daemon/ballot.h"
#include "daemon/job.h"

/* For a shrink, it first founds the survivors' ledger. */
void tidings_of_verdict(struct job *job, const struct ballot *decided, const int *lines);
void tidings_of_failure(const struct job *job, const int *lines, const struct error *why);
void tidings_of_exclusion(const struct job *job, const int *lines);
