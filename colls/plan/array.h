/* Arrays that grow by one item at a time. */
#pragma once

#include <limits.h>
#include <stdlib.h>

/* Returns `items`, moved if need be, with room for one more than `count`. The capacity is implied:
 * it doubles whenever `count` reaches a power of two. NULL: out of memory, and `items` is intact.
 */
static inline void *array_grow(void *items, int count, size_t item_bytes) {
    enum { FIRST_CAPACITY = 16 };
    if (count == 0)
        return realloc(items, FIRST_CAPACITY * item_bytes);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return count > INT_MAX / 2 ? NULL : reallocarray(items, 2 * (size_t)count, item_bytes);
}

/* A zeroed array. NULL always means out of memory, even for a count of 0. */
static inline void *array_create(size_t count, size_t item_bytes) {
    return calloc(count + 1, item_bytes);
}
