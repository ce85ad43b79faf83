/* What the daemons did during a job: the algorithms that ran and the traffic between them. */
#pragma once

#include "tools/colldctl/run/daemons.h"

#include <jansson.h>

/* The totals that the node's own daemon had before the job. NULL for private daemons. */
json_t *stats_take_baseline(const struct daemons *daemons);

/* Prints on stderr, to stay out of the program's results. */
void stats_print(const struct daemons *daemons, const json_t *baseline);
