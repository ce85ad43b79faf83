/* One lane's recently used plans. All zeros is an empty cache. */
#pragma once

#include "colls/plan/plan.h"

struct cached_plan {
    unsigned references;
    int algorithm;
    struct team team;
    struct plan *plan;
};

struct plan_cache {
    struct cached_plan *entries[512];
};

/* NULL: out of memory. */
struct cached_plan *plan_cache_get(struct plan_cache *cache, int algorithm, struct team team);
void cached_plan_release(struct cached_plan *cached);
void plan_cache_clear(struct plan_cache *cache);
