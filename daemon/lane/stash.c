#include "daemon/lane/stash.h"

#include "colls/reduce/reduce.h"

#include <stdlib.h>

struct parcel *parcel_create(const struct header *header, const void *data, size_t bytes) {
    struct parcel *parcel = malloc(sizeof *parcel + bytes);
    if (!parcel)
        return NULL;
    *parcel = (struct parcel){.header = *header, .bytes = bytes};
    if (data)
        copy_cached(parcel->data, data, bytes);
    return parcel;
}

static struct parcel **bucket_of(struct stash *stash, const struct address *address) {
    uint64_t hash = hash_step(hash_step(address->group, address->operation), address->chunk);
    return &stash->buckets[hash % STASH_BUCKETS];
}

void stash_put(struct stash *stash, struct parcel *parcel) {
    struct parcel **bucket = bucket_of(stash, &parcel->header.address);
    parcel->next = *bucket;
    *bucket = parcel;
    stash->count++;
}

static void move_matching(struct stash *stash, struct parcel **bucket, const struct address *wanted,
                          bool whole_group, struct parcel **taken) {
    while (*bucket) {
        struct parcel *parcel = *bucket;
        const struct address *address = &parcel->header.address;
        bool same_chunk =
            address->operation == wanted->operation && address->chunk == wanted->chunk;
        if (address->group != wanted->group || !(whole_group || same_chunk)) {
            bucket = &parcel->next;
            continue;
        }
        *bucket = parcel->next;
        parcel->next = *taken;
        *taken = parcel;
        stash->count--;
    }
}

struct parcel *stash_take_chunk(struct stash *stash, uint64_t group, uint64_t operation,
                                uint64_t chunk) {
    struct address wanted = {.group = group, .operation = operation, .chunk = chunk};
    struct parcel *taken = NULL;
    if (stash->count > 0)
        move_matching(stash, bucket_of(stash, &wanted), &wanted, false, &taken);
    return taken;
}

struct parcel *stash_take_group(struct stash *stash, uint64_t group) {
    struct parcel *taken = NULL;
    for (size_t i = 0; stash->count > 0 && i < STASH_BUCKETS; i++)
        move_matching(stash, &stash->buckets[i], &(struct address){.group = group}, true, &taken);
    return taken;
}

void stash_clear(struct stash *stash) {
    for (size_t i = 0; i < STASH_BUCKETS; i++)
        for (struct parcel *parcel; (parcel = stash->buckets[i]); free(parcel))
            stash->buckets[i] = parcel->next;
    stash->count = 0;
}
