/* What lanes have to tell the main thread. Posting never waits for it. */
#pragma once

#include "daemon/lane/lanes.h"

void mail_start(struct event_base *base, const struct lane_handlers *handlers);
void mail_stop(void);

void mail_needs_peer(const struct node_info *node);
void mail_peer_failed(uint64_t id, const char *cause);
void mail_group_failed(uint64_t job, uint64_t group, uint64_t operation, const struct error *why);
