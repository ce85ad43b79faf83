/* Measures how far tables are from the best algorithm, at sizes between those that tuning times. */
#pragma once

#include "tools/colldctl/tune/arena.h"

#include <jansson.h>

enum { MAX_SCORED_TABLES = 4 };

struct scoring {
    struct arena *arena;
    struct selector *selectors[MAX_SCORED_TABLES];
    const char *names[MAX_SCORED_TABLES];
    size_t table_count;
    json_t *cells;
};

/* Adds a cell for each size. `end` is on the arena's clock. The leader shows progress. */
void score_collective(struct scoring *scoring, enum collective collective, uint64_t max_bytes,
                      double end);

/* Prints each table's geometric mean and worst cell, or all as JSON. Returns an exit status. */
int score_print(const struct scoring *scoring, bool as_json);
