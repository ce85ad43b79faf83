/* The real main thread of a daemon, without its lanes. Links are real too, but they end in
 * stand-ins for their channels, so that no address is ever dialed. */
#pragma once

#include "daemon/job.h"
#include "tests/fuzz/tape.h"

enum { OWN_NODE_ID = 100 };

void control_plane_start(void);
void control_plane_stop(void);

/* Runs the loop until nothing is ready. */
void control_plane_settle(void);

/* One of the jobs on this node, or NULL. */
const struct job *control_plane_pick_job(struct tape *tape);

/* The id of one of a job's ledgers. */
uint64_t control_plane_pick_ledger(struct tape *tape, const struct job *job);
