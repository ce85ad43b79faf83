/* Which derivatives belong to which values. It is a tree of ranges that do not overlap. */
#pragma once

#include "colld.h"

struct shadows {
    void *tree;
};

/* See colld_tape_shadow. Returns false, having changed nothing, if memory runs out. */
bool shadows_set(struct shadows *shadows, const void *values, void *derivatives, size_t bytes);

/* NULL unless one shadow covers all the bytes, of which there is at least one. */
void *shadows_find(const struct shadows *shadows, const void *values, size_t bytes);

void shadows_fini(struct shadows *shadows);
