/* A row whose body must pass on one node, across nodes, and with both at once. */
#pragma once

#include "tests/faults/kit/drill.h"

struct behaviour {
    const char *name;
    rank_fn *body;
};

/* A test for RUN_DRILL_ROWS. */
static inline void holds_in_each_place(void **state) {
    const struct behaviour *behaviour = *state;
    for (const char *const *placement = WORDS("00", "01", "01201"); *placement; placement++)
        ranks_run(drill_shared()->cluster,
                  (struct ranks_options){*placement, .body = behaviour->body});
    drill_assert_recovered(drill_shared());
}

static inline void share_drill_with_two_lanes(void) {
    static const char *const arguments[] = {"--workers", "2", NULL};
    drill_share((struct cluster_options){3, .arguments = arguments});
}
