/* An SVG with a panel for each set of curves against bytes, and both axes logarithmic. Its text is
 * not escaped, so only colld's own words may go into it. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum curve { CURVE_DASHED, CURVE_SOLID, CURVES };
enum { MAX_PLOT_POINTS = 48 };

struct plot_point {
    uint64_t bytes;
    double values[CURVES]; /* Above 0. */
    char note[128];        /* For the solid curve's tooltip. */
};

struct panel {
    char title[64];
    enum { UNIT_US, UNIT_GB_PER_S } unit;
    struct plot_point points[MAX_PLOT_POINTS];
    size_t count;
};

struct plot {
    char title[160];
    const char *curve_names[CURVES];
    size_t columns;
    struct panel *panels;
    size_t count;
};

void plot_write(FILE *stream, const struct plot *plot);
