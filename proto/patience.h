/* How to wait before sleeping. A switch between processes costs microseconds, and a wake-up more.
 */
#pragma once

#include "proto/base.h"

enum temper {
    TEMPER_SPIN,  /* The waiter has a core to itself: spin, then yield for a while. */
    TEMPER_SERVE, /* A lane on a shared core, whose ranks wait for the network: yield for a while.
                   */
    TEMPER_YIELD, /* The party that is waited for needs the core: yield a few times. */
    TEMPER_SLEEP, /* It is not even worth that. */
};

static inline void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* All zeros starts a wait. */
struct patience {
    uint32_t rounds;
    uint64_t deadline_ns;
};

/* Passes a little time, or returns false when it is better to sleep. */
bool patience_pause(struct patience *patience, enum temper temper);
