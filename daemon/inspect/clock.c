#include "daemon/inspect/clock.h"

#include "proto/journal.h"

enum { TRIES = 3 };

struct reading {
    uint64_t ticks;
    uint64_t steady_ns;
    uint64_t wall_ns;
};

static struct reading first;

uint64_t clock_wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* The quickest of a few tries is one that the scheduler has not interrupted. */
static struct reading read_together(void) {
    struct reading best = {0};
    uint64_t quickest = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        struct reading reading = {.ticks = journal_ticks()};
        reading.steady_ns = now_ns();
        reading.wall_ns = clock_wall_ns();
        uint64_t took = journal_ticks() - reading.ticks;
        if (took < quickest)
            best = reading;
        quickest = MIN(quickest, took);
    }
    return best;
}

struct clock clock_read(void) {
    struct reading now = read_together();
    if (first.ticks == 0)
        first = now;
    return (struct clock){now.ticks, now.wall_ns,
                          (double)(now.steady_ns - first.steady_ns) /
                              (double)MAX(now.ticks - first.ticks, UINT64_C(1))};
}

uint64_t clock_age_ns(const struct clock *clock, uint64_t ticks) {
    ticks = MIN(MAX(ticks, first.ticks), clock->ticks);
    return (uint64_t)((double)(clock->ticks - ticks) * clock->ns_per_tick);
}
