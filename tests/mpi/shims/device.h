/* What the checker needs of a GPU. It loads a library with these, and has one buffer at a time. */
#pragma once

#include <stddef.h>

/* `variant` chooses among the runtime's ways to allocate. */
void *device_allocate(size_t bytes, int variant);
void device_free(void *buffer);

/* In either direction. It does not wait for the copies that the layer has started. */
void device_copy(void *to, const void *from, size_t bytes);
