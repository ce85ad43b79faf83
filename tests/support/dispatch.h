/* One way to call any collective. */
#pragma once

#include "colld.h"
#include "proto/collective.h"

/* What the collective is given for one buffer. */
struct side_arguments {
    uint8_t *data;
    size_t count;
    size_t *counts;
    size_t *displacements;
    colld_type *types;
};

struct call_arguments {
    colld_type type;
    colld_op op;
    int root;
    struct side_arguments sides[SIDES];
};

/* A collective with one count takes the input's. A bcast uses the output's buffer. */
colld_status collective_call(enum collective collective, colld_group *group,
                             const struct call_arguments *arguments, colld_request **request);
