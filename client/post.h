/* Writes a group's requests into this rank's ring of entries. */
#pragma once

#include "client/state.h"

/* For a member that has finished `operation`. Unless it ran ahead, the others have read its entry
 * of the small call before. Takes back that entry's cache lines now, so that its next use does not
 * have to wait for them. */
void post_reclaim_lines(struct group *group, uint64_t operation);

/* Posts `group->unposted`, or returns false if it has to wait for other members. */
bool post_next(struct group *group);

/* This rank is done with all entries of the operation. */
void post_free_entry(struct group *group, uint64_t operation);
