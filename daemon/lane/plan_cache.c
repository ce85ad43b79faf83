#include "daemon/lane/plan_cache.h"

#include "daemon/base/alloc.h"

#include <string.h>

/* Keys that are apt to be in use together, a node's ranks or a series of roots, get places of their
 * own. Each key has a second place, so that two that collide do not take turns. */
static size_t place_of(const struct plan_cache *cache, int algorithm, struct team team) {
    uint64_t base = hash_step(hash_step(algorithm, team.size), team.radix);
    return 2 * (base + team.rank + 67 * (uint64_t)team.root) % ARRAY_LEN(cache->entries);
}

static bool matches(const struct cached_plan *cached, int algorithm, struct team team) {
    return cached && cached->algorithm == algorithm &&
           memcmp(&cached->team, &team, sizeof team) == 0;
}

struct cached_plan *plan_cache_get(struct plan_cache *cache, int algorithm, struct team team) {
    struct cached_plan **pair = &cache->entries[place_of(cache, algorithm, team)];
    struct cached_plan *found = pair[matches(pair[1], algorithm, team)];
    if (!matches(found, algorithm, team)) {
        struct plan *plan = plan_create(algorithm, team);
        if (!plan)
            return NULL;
        found = must_allocate(1, sizeof *found);
        *found = (struct cached_plan){1, algorithm, team, plan};
        cached_plan_release(pair[1]);
        pair[1] = pair[0];
        pair[0] = found;
    }
    found->references++;
    return found;
}

void cached_plan_release(struct cached_plan *cached) {
    if (!cached || --cached->references > 0)
        return;
    plan_destroy(cached->plan);
    free(cached);
}

void plan_cache_clear(struct plan_cache *cache) {
    for (size_t i = 0; i < ARRAY_LEN(cache->entries); i++) {
        cached_plan_release(cache->entries[i]);
        cache->entries[i] = NULL;
    }
}
