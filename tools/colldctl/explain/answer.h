/* What the selector chooses and why, as the object that `explain --json` prints. */
#pragma once

#include "colls/cost/model.h"

#include <jansson.h>

struct question {
    struct call_kind calls;
    bool in_place;
    bool all_sizes;
    uint64_t bytes;
    const char *forced;
    struct network network;
};

/* Returns NULL with `error` set. */
json_t *answer_create(const struct question *question, const struct table *table,
                      struct error *error);
