/* The messages of one job that came before their chunks began. Credits bound its size. */
#pragma once

#include "daemon/lane/message.h"

enum { STASH_BUCKETS = 1024 };

/* All zeros is an empty stash. */
struct stash {
    size_t count;
    struct parcel *buckets[STASH_BUCKETS];
};

void stash_put(struct stash *stash, struct parcel *parcel);

/* They return what they remove as a list. */
struct parcel *stash_take_chunk(struct stash *stash, uint64_t group, uint64_t operation,
                                uint64_t chunk);
struct parcel *stash_take_group(struct stash *stash, uint64_t group);

void stash_clear(struct stash *stash);
