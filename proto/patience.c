#include "proto/patience.h"

#include <sched.h>
#include <stdlib.h>

enum {
    SPINS = 128,
    /* The scheduler gives a yielding process its fair share, so many yields starve the worker. */
    CROWDED_YIELDS = 8,
};
/* With a core to itself, a waiter stays up for several times what waking it would cost. */
#define AWAKE_NS (200 * NS_PER_US)

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

bool patience_pause(struct patience *patience, bool crowded) {
    uint32_t round = patience->rounds++;
    if (crowded) {
        if (round >= CROWDED_YIELDS)
            return false;
    } else if (round < SPINS) {
        relax();
        return true;
    } else if (round == SPINS) {
        patience->deadline_ns = now_ns() + AWAKE_NS;
    } else if (now_ns() > patience->deadline_ns) {
        return false;
    }
    sched_yield();
    return true;
}
