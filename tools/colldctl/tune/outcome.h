/* What tuning found, and the two files that are made of it. */
#pragma once

#include "tools/colldctl/tune/search.h"

#include <stdio.h>

struct outcome {
    struct group_shape shape;
    const struct table *present;
    struct tuning tunings[COLLECTIVES];
    size_t count;
};

/* These two are for save, with an outcome as their context. */

/* Rules for this shape of group where a rival won, and then all of the present table. */
void outcome_write_table(FILE *stream, const void *context);

/* An SVG of time against size, before and after. */
void outcome_write_chart(FILE *stream, const void *context);
