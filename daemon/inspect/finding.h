/* Says what a wait is waiting for: in one line, its "text", and in fields. */
#pragma once

#include "daemon/inspect/picture.h"
#include "daemon/muster.h"

#include <jansson.h>

json_t *finding_of_wait(const struct picture *picture, const struct wait *wait);

/* A join that waits for ranks, or for a daemon. */
json_t *finding_of_muster(const struct muster_state *state);
json_t *finding_of_daemon(const struct witness *witness, uint64_t waited_ns);

/* Logs its text, and releases it. */
void finding_log(const char *job, json_t *finding);
