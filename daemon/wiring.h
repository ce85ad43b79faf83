/* Who hears of what happens on the links and in the lanes, and of the daemon's end. */
#pragma once

#include "daemon/lane/lanes.h"
#include "daemon/net/link.h"

extern const struct link_handlers link_handlers;
extern const struct lane_handlers lane_handlers;

/* Fails every job, and lets go of all that clients and other daemons have left here. */
void wiring_stop(const struct error *why);
