/* Writes a group's requests into this rank's ring of entries. */
#pragma once

#include "client/state.h"

/* Posts `group->unposted`, or returns false if it has to wait for other members. */
bool post_next(struct group *group);
