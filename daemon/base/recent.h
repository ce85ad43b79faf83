/* The last keys that were added: a memory of what has ended, which cannot grow without bound. */
#pragma once

#include "proto/base.h"

/* All zeros is empty. */
struct recent {
    size_t added;
    uint64_t keys[4096];
};

static inline void recent_add(struct recent *recent, uint64_t key) {
    recent->keys[recent->added++ % ARRAY_LEN(recent->keys)] = key;
}

static inline bool recent_has(const struct recent *recent, uint64_t key) {
    for (size_t i = 0; i < MIN(recent->added, ARRAY_LEN(recent->keys)); i++)
        if (recent->keys[i] == key)
            return true;
    return false;
}
