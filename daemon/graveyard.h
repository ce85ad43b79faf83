/* Groups that have ended, and whose memory is still to be counted and unmapped. A rank that dies
 * may end thousands at once, and doing them all then would hold up the heartbeats for long enough
 * to fail every other job. So they are done a few at each turn of the loop. */
#pragma once

#include "daemon/lane/share.h"

/* Takes the caller's reference. */
void graveyard_take(struct group_share *group);

void graveyard_visit(void (*visit)(const struct group_share *group, void *context), void *context);

/* Does all that are left. */
void graveyard_clear(void);
