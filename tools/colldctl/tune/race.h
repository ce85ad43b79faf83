/* Times several choices for one call in turns, so that all meet the same conditions. */
#pragma once

#include "colls/cost/model.h"
#include "tools/colldctl/measure/statistics.h"
#include "tools/colldctl/tune/arena.h"

struct entrant {
    struct choice choice;
    struct series times;
    int calls;   /* For each sample. */
    bool seeded; /* It runs to the end, however slow. */
    bool dropped;
};

struct race {
    struct arena *arena;
    struct workload workload;
    struct entrant entrants[MAX_ALTERNATIVES + 8];
    size_t count;
};

/* On the arena's clock. A race stops at the first if it has MIN_SAMPLES, and at the second anyway.
 */
struct deadline {
    double soft;
    double hard;
};

/* The next of `parts` equal parts of the time that is left until `end`. */
struct deadline deadline_share(const struct arena *arena, double end, double parts);

/* A choice that has been entered already is not entered again. */
const struct entrant *race_enter(struct race *race, struct choice choice, bool seeded);

/* Entrants that fall far behind are dropped. Returns whether the rest have a sample each. */
bool race_run(struct race *race, struct deadline deadline);

const struct entrant *race_fastest(const struct race *race);

/* Entrants challenge in the order of entry, and the holder stays unless it is clearly beaten. */
const struct entrant *race_champion(const struct race *race);

/* Races every algorithm at the level of nodes against `present`, with its chunk. */
bool race_algorithms(struct race *race, struct choice present, struct deadline deadline);
