/* Small things that the whole layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* Specialises shared code for each entry point, in which the collective is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Prints the message, and ends the process. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory for the layer's own records. A rank that went on without one would no longer decide
 * as the others do, so it dies instead. */
void *record_create(size_t bytes);
