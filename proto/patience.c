#include "proto/patience.h"

#include <sched.h>

enum {
    SPINS = 48,
    /* The scheduler gives a yielding process its fair share, so many yields starve the worker. */
    FEW_YIELDS = 3,
};
/* Several times what a wake-up costs. */
#define AWAKE_NS (200 * NS_PER_US)

static bool has_time_left(struct patience *patience) {
    uint64_t now = now_ns();
    if (patience->deadline_ns == 0)
        patience->deadline_ns = now + AWAKE_NS;
    return now < patience->deadline_ns;
}

bool patience_pause(struct patience *patience, enum temper temper) {
    uint32_t round = patience->rounds++;
    if (temper == TEMPER_SPIN && round < SPINS) {
        cpu_relax();
        return true;
    }
    if (temper == TEMPER_SLEEP ||
        (temper == TEMPER_YIELD ? round >= FEW_YIELDS : !has_time_left(patience)))
        return false;
    sched_yield();
    return true;
}
