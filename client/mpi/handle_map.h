/* Finds what the layer knows of an MPI handle, in a few instructions and without a lock. */
#pragma once

#include "client/mpi/base.h"

#include <stdatomic.h>

/* MPI reuses handles, so an entry keeps its handle for ever, and only its value changes. */
struct handle_table {
    size_t mask;
    size_t used;
    struct handle_table *outgrown; /* A reader may still be in it. */
    struct handle_entry {
        _Atomic uintptr_t handle; /* 0 in an empty entry. */
        void *_Atomic value;
    } entries[];
};

/* All zero, it is empty. */
struct handle_map {
    struct handle_table *_Atomic table;
};

static inline size_t handle_hash(uintptr_t handle) {
    return (size_t)((handle * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static inline void *handle_map_get(const struct handle_map *map, uintptr_t handle) {
    const struct handle_table *table = map->table;
    for (size_t i = handle_hash(handle); table; i++) {
        const struct handle_entry *entry = &table->entries[i & table->mask];
        uintptr_t found = entry->handle;
        if (found == 0)
            break;
        if (found == handle)
            return entry->value;
    }
    return NULL;
}

/* NULL forgets the handle. */
void handle_map_put(struct handle_map *map, uintptr_t handle, void *value);

/* Forgets every handle, and gives each value to `dispose`. No other thread may use the map. */
void handle_map_drain(struct handle_map *map, void (*dispose)(void *value));
