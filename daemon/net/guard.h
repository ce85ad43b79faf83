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

#include <netinet/in.h>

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

/* Lets anyone in through one listener, for libevent's HTTP server. That has no limit on
 * connections, so the oldest of 64 is cut to make way. */
void guard_exempt(int listener);

/* The plain system calls, for the control channel, which authenticates by itself. */
int unguarded_accept(int listener, struct endpoint *from);
int unguarded_connect(int fd, struct endpoint to);
int unguarded_listen(int fd);

/* With no descriptor left, whoever connects would hang and the listener's loop would spin. A spare
 * one lets the daemon accept, and hang up. `apologize`, unless NULL, does the hanging up. */
int spare_descriptor(void);
void turn_away(int listener, int *spare_fd, void (*apologize)(int fd));

static inline struct sockaddr_in endpoint_socket_address(struct endpoint endpoint) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)endpoint.port),
                                .sin_addr = {endpoint.address}};
}

/* Where a socket is bound. */
struct endpoint endpoint_of_socket(int fd);
