/* Finds, for one collective, the sizes at which a rival beats the present table. */
#pragma once

#include "tools/colldctl/tune/arena.h"

#define SMALLEST_TUNED_BYTES UINT64_C(256)
#define LARGEST_TUNED_BYTES (UINT64_C(1) << 30)
enum { SIZE_FACTOR = 4, MAX_POINTS = 12 };

struct point {
    uint64_t bytes;
    bool changed;
    struct choice choice; /* It holds up to its max_bytes, from where the point before ends. */
    double before_us;
    double after_us;
};

struct tuning {
    enum collective collective;
    struct point points[MAX_POINTS];
    size_t count;
    bool cut_short; /* Time ran out before the largest size. */
};

/* `present` is the table to beat. `end` is on the arena's clock. The leader shows progress. */
struct tuning search_collective(struct arena *arena, struct selector *present,
                                enum collective collective, uint64_t max_bytes, double end);
