/* Infers the order between a plan's steps from the blocks that they read and write. */
#pragma once

#include "colls/plan/plan.h"

/* Fills in prerequisites, dependents and first writers. `round_ends` ascends, and holds the first
 * step after each round. False: out of memory. */
bool edges_infer(struct plan *plan, const int *round_ends, int round_count);
