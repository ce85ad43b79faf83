/* Which algorithms have run on this node, and how much. Ranks count in their boards, because most
 * calls on one node never reach the daemon. */
#pragma once

#include "daemon/lane/share.h"

#include <jansson.h>

/* Keeps the counts of a group that is about to go, or of an edition that is to be rewritten. */
void usage_retire(const struct group_share *group);
void usage_retire_edition(const struct group_share *group, uint32_t edition);

/* Since the daemon started: a row for each collective, algorithm and level. */
json_t *usage_report(void);
