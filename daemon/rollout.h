/* Brings the groups that this daemon keeps the ledger of over to its new table. Every rank of a
 * group must change at the same operation, and ranks run ahead without asking any daemon.
 *
 * So the keeper sends each node the TABLE and has it HOLD the group, which stops further posts.
 * Each answers HELD, with the first operation that none of its ranks can have posted. The keeper
 * RELEASEs them all with the latest of these. A new group starts with the table of the join, on
 * which its nodes need not agree, and is brought over once all of them have it. */
#pragma once

#include "daemon/roster_records.h"

/* They do nothing for a group that is up to date, or that cannot change now. */
void rollout_to_roster(struct roster *roster);
void rollout_to_group(struct roster *roster, struct record *record);

void rollout_take_answer(struct roster *roster, const struct control_notice *answer);

/* Releases the groups that may be waiting for a lost node's answer. */
void rollout_lose_node(struct roster *roster, uint32_t node);

void rollout_stop(void);
