/* Sockets on which the daemon has sent descriptors that nobody has taken yet.
 *
 * The kernel counts those against the daemon's own limit, even after it has closed the socket, and
 * past that limit no job could start. So such a socket is kept, and counts against its user. */
#pragma once

#include "proto/error.h"

#include <sys/types.h>

bool unread_is_on(int socket);

/* Hangs up at once, and closes the socket when all that was sent on it has been read or dropped. */
void unread_close_later(int socket, uid_t uid);

/* Whether the user may have another socket. If not, it sets `why`. */
bool unread_admits(uid_t uid, struct error *why);

void unread_clear(void);
