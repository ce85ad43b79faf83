/* The results of a benchmark, which rank 0 prints as they come. */
#pragma once

#include "tools/colldctl/bench/timing.h"
#include "tools/colldctl/measure/plot.h"

struct sheet {
    const struct settings *settings;
    unsigned ranks;
    unsigned nodes;
    struct timing timings[COLLECTIVES * MAX_PLOT_POINTS];
    size_t count;
};

/* On a terminal, shows what is being timed until the next sheet_add. */
void sheet_show_progress(const struct probe *probe, size_t done, size_t total);

void sheet_add(struct sheet *sheet, const struct timing *timing);

/* Prints and saves what could not be before. Returns an exit status. */
int sheet_finish(const struct sheet *sheet);
