/* A ledger, as its keeper holds it. It knows how far each rank got in each group, so that
 * a rank's end fails exactly the operations that still needed it, on every node that has the group
 * now or makes it later. */
#pragma once

#include "daemon/muster.h"

/* Sends the map to every node. */
void roster_create(uint32_t uid, const struct attach_join *join, const struct recruit *recruits);

/* Where a running job of this name still has this rank, or NULL. */
const char *roster_host_of_rank(uint32_t uid, const char *name, uint32_t rank);

/* Returns false if the notice is malformed. */
bool roster_receive(struct link *link, uint32_t kind, const struct control_notice *notice,
                    const uint32_t *ranks, size_t rank_count);

struct roster;

void rosters_visit(void (*visit)(struct roster *roster));
bool rosters_exist(void);
void rosters_link_broken(struct link *link);
void rosters_lose_node(uint64_t id, const struct error *why);
void rosters_clear(void);
