#include "tools/colldctl/tune/race.h"

#include <assert.h>

#define SAMPLE_US 1500.0     /* What the calls of a sample should take together. */
#define SLOW_CALL_US 10000.0 /* Beside it, the set-up in a first call does not count. */

struct deadline deadline_share(const struct arena *arena, double end, double parts) {
    double now = arena_clock(arena);
    return (struct deadline){now + (end - now) / parts, end};
}

const struct entrant *race_enter(struct race *race, struct choice choice, bool seeded) {
    for (size_t i = 0; i < race->count; i++)
        if (choices_agree(&race->entrants[i].choice, &choice))
            return &race->entrants[i];
    assert(race->count < ARRAY_LEN(race->entrants));
    race->entrants[race->count] = (struct entrant){.choice = choice, .seeded = seeded};
    return &race->entrants[race->count++];
}

static void take_sample(struct race *race, struct entrant *entrant) {
    double us = 0;
    if (entrant->calls == 0) {
        us = arena_time(race->arena, race->workload, &entrant->choice, 1);
        entrant->calls = 1;
    }
    if (us < SLOW_CALL_US)
        us = arena_time(race->arena, race->workload, &entrant->choice, entrant->calls);
    entrant->calls = (int)MIN(SAMPLE_US / us + 1, MAX_TIMED_CALLS);
    entrant->times.us[entrant->times.count++] = us;
}

const struct entrant *race_fastest(const struct race *race) {
    const struct entrant *fastest = NULL;
    for (const struct entrant *one = race->entrants; one < race->entrants + race->count; one++)
        if (!one->dropped &&
            (!fastest || series_median(&one->times) < series_median(&fastest->times)))
            fastest = one;
    return fastest;
}

/* The more samples there are, the smaller the lag that settles it. Returns how many are left. */
static size_t drop_laggards(struct race *race) {
    const struct series *lead = &race_fastest(race)->times;
    double tolerated = 1 + 2.0 / lead->count;
    size_t left = 0;
    for (struct entrant *one = race->entrants; one < race->entrants + race->count; one++) {
        one->dropped |= !one->seeded && series_ratio(&one->times, lead) > tolerated;
        left += !one->dropped;
    }
    return left;
}

bool race_run(struct race *race, struct deadline deadline) {
    for (int round = 0; round < MAX_SAMPLES; round++) {
        /* Each round goes the other way, so that none always follows the same one. */
        for (size_t turn = 0; turn < race->count; turn++) {
            struct entrant *entrant = &race->entrants[round % 2 ? race->count - 1 - turn : turn];
            if (arena_clock(race->arena) >= deadline.hard)
                return round > 0;
            if (!entrant->dropped)
                take_sample(race, entrant);
        }
        bool settled = drop_laggards(race) == 1 || arena_clock(race->arena) >= deadline.soft;
        if (settled && round + 1 >= MIN_SAMPLES)
            break;
    }
    return true;
}

const struct entrant *race_champion(const struct race *race) {
    const struct entrant *first = race->entrants;
    const struct entrant *champion = first;
    for (const struct entrant *one = first + 1; one < first + race->count; one++)
        if (!one->dropped && series_beats(&one->times, &first->times) &&
            series_beats(&one->times, &champion->times))
            champion = one;
    return champion;
}

bool race_algorithms(struct race *race, struct choice present, struct deadline deadline) {
    struct call_kind calls = {*arena_shape(race->arena), race->workload.collective, false};
    struct choice rivals[MAX_ALTERNATIVES];
    bool networked = calls.shape.participants[GROUPING_NODES] > 1;
    size_t count = networked ? alternatives_list(&calls, false, rivals) : 0;
    race_enter(race, present, true);
    for (size_t i = 0; i < count; i++) {
        rivals[i].chunk_bytes = present.chunk_bytes;
        race_enter(race, rivals[i], false);
    }
    return race_run(race, deadline);
}
