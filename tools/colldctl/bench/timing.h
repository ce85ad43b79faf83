/* Times one size of one collective, and checks each result. All ranks get the same figures. */
#pragma once

#include "tools/colldctl/bench/pattern.h"
#include "tools/colldctl/bench/settings.h"
#include "tools/colldctl/measure/crew.h"

struct timing {
    enum collective collective;
    uint64_t bytes;
    size_t count;
    int calls;
    int wrong; /* Results, of all ranks together. */

    /* Over the ranks, of each rank's mean time. */
    double average_us;
    double min_us;
    double max_us;

    /* Over the calls, of the slowest rank's time. */
    double median_us;
    double p99_us;

    double bus_bytes; /* What must cross each rank's link if there is no shared memory. */
};

struct timing timing_take(const struct crew *crew, const struct settings *settings,
                          const struct pattern *pattern);

static inline double gb_per_s(double bytes, double us) {
    return bytes / us / 1000;
}
