/* The report behind `colldctl status`. */
#pragma once

#include <sys/types.h>

/* Returns a file of JSON, or -1 with errno set. Only root and the daemon's own user see the jobs of
 * others; everyone else sees how many there are. */
int status_report(uid_t reader);
