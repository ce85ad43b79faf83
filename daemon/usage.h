/* Which algorithms have run on this node, and how much. Ranks count in their boards, because most
 * calls on one node never reach the daemon. */
#pragma once

#include "daemon/lane/share.h"

#include <jansson.h>

struct usage;

/* Keeps the counts of a group that is about to go, or of an edition that is to be rewritten. */
void usage_retire(const struct group_share *group);
void usage_retire_edition(const struct group_share *group, uint32_t edition);

/* Starts from the counts of all retired groups. */
struct usage *usage_create(void);
void usage_add(struct usage *usage, const struct group_share *group);
json_t *usage_report_and_destroy(struct usage *usage);
