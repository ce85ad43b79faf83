#include "client/mpi/handle_map.h"

#include <pthread.h>

enum { FIRST_CAPACITY = 256 };

static pthread_mutex_t writers_lock = PTHREAD_MUTEX_INITIALIZER;

static void table_put(struct handle_table *table, uintptr_t handle, void *value) {
    size_t i = handle_hash(handle) & table->mask;
    while (table->entries[i].handle != 0 && table->entries[i].handle != handle)
        i = (i + 1) & table->mask;
    table->used += table->entries[i].handle == 0;
    table->entries[i].value = value;
    table->entries[i].handle = handle;
}

static struct handle_table *table_outgrow(struct handle_table *old) {
    size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    struct handle_table *table = record_create(sizeof *table + capacity * sizeof table->entries[0]);
    table->mask = capacity - 1;
    table->outgrown = old;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i].value)
            table_put(table, old->entries[i].handle, old->entries[i].value);
    return table;
}

void handle_map_put(struct handle_map *map, uintptr_t handle, void *value) {
    pthread_mutex_lock(&writers_lock);
    if (!map->table || map->table->used > map->table->mask / 2)
        map->table = table_outgrow(map->table);
    table_put(map->table, handle, value);
    pthread_mutex_unlock(&writers_lock);
}

void handle_map_drain(struct handle_map *map, void (*dispose)(void *value)) {
    struct handle_table *table = map->table;
    for (size_t i = 0; table && i <= table->mask; i++) {
        void *value = atomic_exchange(&table->entries[i].value, NULL);
        if (value)
            dispose(value);
    }
}
