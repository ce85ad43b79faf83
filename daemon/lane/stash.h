/* The messages of one job that came before their chunks began. Credits bound its size. */
#pragma once

#include "daemon/lane/message.h"

/* A message that had to be copied, because it came before its step could run. */
struct parcel {
    struct parcel *next;
    struct header header;
    size_t bytes;
    uint8_t data[];
};

/* With `data` NULL the caller fills it in. Returns NULL if memory runs out. */
struct parcel *parcel_create(const struct header *header, const void *data, size_t bytes);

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
