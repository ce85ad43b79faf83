/* Lists of pieces of memory, which are copied and reduced as if each list were one buffer. */
#pragma once

#include "colls/local/chunk.h"

/* All zeros is an empty list. */
struct extents {
    struct extent *list;
    size_t count;
    size_t capacity;
    size_t bytes;
    bool streamed;       /* As a target, it is written past the cache. */
    uint64_t sizes_hash; /* See struct header for these two. */
    uint64_t whole_bytes;
};

static inline void extents_clear(struct extents *extents) {
    extents->count = extents->bytes = extents->sizes_hash = extents->whole_bytes = 0;
    extents->streamed = false;
}

void extents_add(struct extents *extents, struct extent extent);
void extents_fini(struct extents *extents);

/* A list that borrows one extent. */
static inline struct extents extents_of(struct extent *extent) {
    return (struct extents){.list = extent, .count = extent->bytes > 0, .bytes = extent->bytes};
}

/* Both stop at the end of the shortest list. */
void extents_copy(const struct extents *to, const struct extents *from);
void extents_reduce(const struct reducer *reducer, const struct extents *to,
                    const struct extents *left, const struct extents *right);
