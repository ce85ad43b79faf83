/* Who hears of what happens on the links and in the lanes. */
#pragma once

#include "daemon/lane/lanes.h"
#include "daemon/net/link.h"

extern const struct link_handlers link_handlers;
extern const struct lane_handlers lane_handlers;
