/* Starts the agent on a host: through the remote shell, or directly if the host is this machine. */
#pragma once

#include "tools/colldctl/run/channel.h"

#include <sys/types.h>

/* It cannot ask for a password from the background, and it must notice a dead link. */
#define DEFAULT_REMOTE_SHELL \
    "ssh -T -x -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=10"

/* `shell` is a command, with blanks between its words. Returns -1, having explained why, or the
 * process that lasts as long as the agent. */
pid_t login_start(const char *shell, const char *host, struct channel *channel);
