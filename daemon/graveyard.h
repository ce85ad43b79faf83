/* Groups that have ended, and whose memory is still to be counted and unmapped. A rank that dies
 * may end thousands at once, and doing them all then would hold up the heartbeats for long enough
 * to fail every other job. So they are done a few at each turn of the loop. */
#pragma once

#include "daemon/usage.h"

/* Takes the caller's reference. */
void graveyard_take(struct group_share *group);

void graveyard_add_usage(struct usage *usage);

/* Does all that are left. */
void graveyard_clear(void);
