/* Turns the ticks in journals into time. */
#pragma once

#include "proto/base.h"

#include <sys/time.h>

/* The present, and the rate of ticks up to it. */
struct clock {
    uint64_t ticks;
    uint64_t wall_ns; /* Since 1970. */
    double ns_per_tick;
};

/* The rate is measured from the first call, which must come before any record is written. */
struct clock clock_read(void);

/* How long ago that was: 0 for the future, and never before the first call. */
uint64_t clock_age_ns(const struct clock *clock, uint64_t ticks);

uint64_t clock_wall_ns(void);

static inline struct timeval timeval_of_ns(uint64_t ns) {
    return (struct timeval){(time_t)(ns / NS_PER_S), (suseconds_t)(ns % NS_PER_S / NS_PER_US)};
}
