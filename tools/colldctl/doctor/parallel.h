#pragma once

#include <stddef.h>

/* Calls `work` on each item, many at a time, so that hosts that are down cost one wait together. */
void in_parallel(void (*work)(void *item), void *items, size_t count, size_t item_bytes);
