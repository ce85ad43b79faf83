/* Small things that the whole layer uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* Specialises shared code for each entry point, in which the collective is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

/* A launcher that is told to abort may drop what it has not yet read. This waits a little for it.
 */
void await_stderr(void);

/* Prints the message, and ends the process. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory for the layer's own records. A rank that went on without one would no longer decide
 * as the others do, so it dies instead. */
void *record_create(size_t bytes);

/* Whether threads may call MPI at the same time. If not, the layer saves its atomic instructions.
 */
extern bool is_threaded;

/* Returns the new value. */
static inline long counter_add(_Atomic long *counter, long change) {
    if (is_threaded)
        return atomic_fetch_add(counter, change) + change;
    long value = atomic_load_explicit(counter, memory_order_relaxed) + change;
    atomic_store_explicit(counter, value, memory_order_relaxed);
    return value;
}
