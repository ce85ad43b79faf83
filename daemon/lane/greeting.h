/* A deadline for a new data connection. To answer one, UCX makes an endpoint of its own, and tells
 * nobody if that fails. The side that asked would wait for ever. */
#pragma once

#include "daemon/lane/lane.h"

/* Sends a message that says nothing. The peer has failed unless it leaves in time. */
void greeting_send(struct lane *lane, ucp_ep_h endpoint, uint64_t peer_id);
