/* A daemon that is draining lets its jobs finish, and takes no new ones. */
#pragma once

#include "proto/attach.h"

#include <sys/types.h>

void drain_take_order(uid_t uid, uint32_t order, struct error *result);

/* A join that has begun on this node may be completed. */
bool drain_admits(uint32_t uid, const struct attach_join *join, struct error *why);

/* Whether the daemon could stop without harm to any job, here or elsewhere. */
bool drain_is_idle(void);
