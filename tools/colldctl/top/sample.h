/* Statistics of the calls in a job's excerpts that have ended well. */
#pragma once

#include "tools/colldctl/report.h"

/* Adds the job's "calls", by kind and algorithm, and its "late_ranks". Both lists have the largest
 * share first. */
void sample_describe(json_t *job, const struct report_data *data);
