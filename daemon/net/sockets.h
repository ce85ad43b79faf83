/* What the guard and the control channel both do with sockets. */
#pragma once

#include "daemon/base/node.h"

#include <netinet/in.h>

/* The plain system calls, for the control channel, which authenticates by itself. */
int unguarded_accept(int listener, struct endpoint *from);
int unguarded_connect(int fd, struct endpoint to);

/* A new nonblocking listener, or -1 with errno set. */
int unguarded_listen(struct endpoint endpoint);

/* With no descriptor left, whoever connects would hang and the listener's loop would spin. A spare
 * one lets the daemon accept, and hang up. `apologize`, unless NULL, does the hanging up. */
int spare_descriptor(void);
void turn_away(int listener, int *spare_fd, void (*apologize)(int fd));

/* UCX copes badly with running out of them while it connects, so a job should not start near that.
 */
bool has_descriptors_for_connections(void);

static inline struct sockaddr_in endpoint_socket_address(struct endpoint endpoint) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)endpoint.port),
                                .sin_addr = {endpoint.address}};
}

/* Where a socket is bound. */
struct endpoint endpoint_of_socket(int fd);
struct endpoint endpoint_of(const struct sockaddr_in *address);

/* Unlike a descriptor, a cookie is never used for another socket. */
uint64_t socket_cookie(int fd);

/* Its owner may have closed it since, and the number may be another socket's by now. */
struct connection {
    int fd;
    uint64_t cookie;
};

void connection_cut(struct connection connection);

/* Takes a socket off BBR, if that is the host's default. BBR spreads a burst out at the rate that
 * it has seen lately, and a collective is a burst after a pause. Any other choice is the site's.
 * Call it before the socket connects or listens. */
void socket_stop_pacing(int fd);
