/* The one listener that the guard lets anyone through, for libevent's HTTP server. That has no
 * limit on connections, so the oldest of 64 is cut to make way. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

void lobby_open(int listener);

/* For the guard. The second is as accept4. */
bool lobby_has_listener(int listener);
int lobby_accept(int listener, struct sockaddr *address, socklen_t *length, int flags);
