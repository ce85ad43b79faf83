/* Guards UCX's TCP ports. Whoever connects to one can write anywhere in the daemon's memory, and
 * UCX has no hook to filter peers. So the daemon defines accept, accept4, bind, connect and listen
 * itself, and every library in the process gets these.
 *
 * They admit a connection only from the address and source ports that an authenticated daemon has
 * announced, and connect only to such a daemon. Each daemon keeps its source ports bound, so no
 * other user on its host can send from them. */
#pragma once

#include "daemon/base/node.h"
#include "proto/error.h"

/* Reserves the source ports. Until then, and for any other address, everything is refused. A
 * connection fails once its data has gone unacknowledged for `timeout_ms`, since a firewall may
 * stop the data and let the heartbeats through. */
colld_status guard_start(uint32_t data_address, uint32_t timeout_ms, struct error *error);

/* Once UCX is listening: proves, by connecting as a stranger, that each port is guarded. */
colld_status guard_prove(uint32_t listeners, struct error *error);

struct data_ports guard_own_ports(void);
void guard_admit(uint64_t id, const struct data_ports *ports);

/* Also cuts that daemon's connections, which behind a partition nothing else would end. */
void guard_revoke(uint64_t id);
uint64_t guard_refusals(void);
