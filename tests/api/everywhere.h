/* A row whose body must pass on one node, across nodes, and with both at once. */
#pragma once

#include "tests/support/ranks.h"

struct behaviour {
    const char *name;
    rank_fn *body;
};

/* A test for RUN_CLUSTER_ROWS. */
static inline void holds_in_each_placement(void **state) {
    const struct behaviour *behaviour = *state;
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = 2, .arguments = WORDS("--workers", "2")});
    for (const char *const *placement = WORDS("00", "01", "00100"); *placement; placement++)
        ranks_run(cluster, (struct ranks_options){*placement, .body = behaviour->body});
}
