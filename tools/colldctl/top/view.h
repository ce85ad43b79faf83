/* Lays out the figures as lines of text, for a terminal or for a file. */
#pragma once

#include "tools/colldctl/grid.h"

struct view {
    int width;
    void (*heading)(const char *line);
    grid_output *job_row;
    grid_output *row;
};

/* `count` jobs from the `first` on. */
void view_jobs(const struct view *view, const json_t *report, size_t first, size_t count);

/* At most `most_rows` in each of its tables. */
void view_job(const struct view *view, const json_t *job, size_t most_rows);
