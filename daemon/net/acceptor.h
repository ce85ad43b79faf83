/* Accepts connections on one of the daemon's own listeners. libevent's listener would go through
 * the guard, which turns away everything but UCX's peers. */
#pragma once

#include "daemon/base/node.h"

#include <event2/event.h>

struct acceptor;

/* Takes a nonblocking, listening socket. `from` means nothing for a Unix socket. For
 * `apologize`, see turn_away. */
struct acceptor *acceptor_create(struct event_base *base, int fd,
                                 void (*accepted)(int fd, struct endpoint from),
                                 void (*apologize)(int fd));
void acceptor_destroy(struct acceptor *acceptor);
