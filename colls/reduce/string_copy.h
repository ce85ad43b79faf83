/* The processor's own copy. It writes whole cache lines without first fetching them from the core
 * that last read them, which is up to four times as fast between cores that share no cache. */
#pragma once

#include <stddef.h>

/* NULL where it is absent or slow. Overlapping buffers give unspecified bytes. */
extern void (*string_copy)(void *to, const void *from, size_t bytes);
