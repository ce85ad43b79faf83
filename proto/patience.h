/* How to wait before sleeping: spin briefly, then yield a few times. */
#pragma once

#include "proto/base.h"

/* All zeros starts a wait. */
struct patience {
    uint32_t rounds;
    uint64_t deadline_ns;
};

/* Passes a little time, or returns false when it is better to sleep. A crowded waiter does not
 * spin, because the process that it waits for needs the core. */
bool patience_pause(struct patience *patience, bool crowded);
