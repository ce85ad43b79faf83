#include "proto/patience.h"

#include <sched.h>

enum {
    SPINS = 48,
    /* The scheduler gives a yielding process its fair share, so many yields starve the worker. */
    FEW_YIELDS = 3,
};
/* A wake-up costs a fiftieth of the first. The second is for a core that others may want. */
#define AWAKE_NS NS_PER_MS
#define SERVING_NS (200 * NS_PER_US)

static bool has_time_left(struct patience *patience, enum temper temper) {
    uint64_t now = now_ns();
    if (patience->deadline_ns == 0)
        patience->deadline_ns = now + (temper == TEMPER_SERVE ? SERVING_NS : AWAKE_NS);
    return now < patience->deadline_ns;
}

bool patience_pause(struct patience *patience, enum temper temper) {
    uint32_t round = patience->rounds++;
    if (temper == TEMPER_SPIN && round < SPINS) {
        cpu_relax();
        return true;
    }
    if (temper == TEMPER_SLEEP ||
        (temper == TEMPER_YIELD ? round >= FEW_YIELDS : !has_time_left(patience, temper)))
        return false;
    sched_yield();
    return true;
}
