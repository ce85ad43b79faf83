/* Text in columns, fitted to a width. It measures characters as the locale's terminal shows them.
 */
#pragma once

#include "proto/base.h"

#include <jansson.h>

enum { GRID_MAX_COLUMNS = 12, GRID_UNLIMITED = 4096 };

struct column {
    const char *title; /* NULL after the last. */
    bool is_number;
    bool shrinks;    /* It is cut short before another column goes. */
    int dispensable; /* Where room is short the highest goes first, and 0 never. */
};

struct grid {
    const struct column *columns;
    json_t *rows; /* Of strings, the titles first. The last is being filled. */
};

struct grid grid_start(const struct column *columns);
void grid_finish(struct grid *grid);

/* The next cell. It may have any text. */
void grid_add(struct grid *grid, const char *format, ...) PRINTF_LIKE(2, 3);
void grid_end_row(struct grid *grid);

/* `row` is -1 for the titles. */
typedef void grid_output(const char *line, int row);
void grid_show(const struct grid *grid, int width, grid_output *output);

/* To stdout. */
void grid_print_line(const char *line, int row);

/* Any text, as at most `width` columns that are safe to show. */
struct grid_line {
    char text[4 * GRID_UNLIMITED];
    int width;
};
void grid_fit(struct grid_line *line, const char *text, int width);
