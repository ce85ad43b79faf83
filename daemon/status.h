/* The report behind `colldctl status`. */
#pragma once

#include "daemon/inspect/inquiry.h"

/* Only root and the daemon's own user see the jobs of others; everyone else sees how many there
 * are. */
void status_pursue(struct inquiry *inquiry);

/* The part that is about no job, which anybody may see. */
json_t *status_describe_daemon(void);
