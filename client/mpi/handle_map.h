/* Finds predefined MPI handles in a few instructions. In Open MPI they are addresses, on which a
 * switch statement cannot work. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HANDLE_BUCKETS = 256 };

static inline size_t handle_bucket(uintptr_t handle) {
    return (size_t)((handle * UINT64_C(0x9e3779b97f4a7c15)) >> 56);
}

/* It must never become full. */
struct handle_map {
    struct handle_entry {
        uintptr_t handle;
        const void *value;
    } entries[HANDLE_BUCKETS];
};

/* The handle's entry, or the empty one where it belongs. */
static inline struct handle_entry *handle_map_at(struct handle_map *map, uintptr_t handle) {
    size_t bucket = handle_bucket(handle);
    while (map->entries[bucket].handle != handle && map->entries[bucket].value)
        bucket = (bucket + 1) % HANDLE_BUCKETS;
    return &map->entries[bucket];
}

static inline void handle_map_put(struct handle_map *map, uintptr_t handle, const void *value) {
    *handle_map_at(map, handle) = (struct handle_entry){handle, value};
}
