/* Turns a table into the decisions for one group. */
#pragma once

#include "colls/select/table.h"
#include "proto/choice.h"

struct group_shape {
    uint32_t participants[GROUPINGS]; /* Nodes, runs of consecutive ranks, and ranks. */
    uint32_t ranks_per_node;          /* On the fullest node. */
};

/* For each call the first rule that matches wins, and the built-in table covers what `table` does
 * not. `forced` is the value of COLLD_ALGORITHM, or "". Fails if that is malformed, or if a
 * collective would have more than MAX_CHOICE_RANGES ranges. Only the entries in use are written. */
colld_status selector_decide(const struct table *table, const struct group_shape *shape,
                             const char *forced, struct choices *choices, struct error *error);
