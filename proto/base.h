/* Arithmetic and macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* libc's evaluate an argument twice, which is wrong for a load from shared memory. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, beats, b, unique) PICK_ONCE(a, beats, b, unique)
#define PICK_ONCE(a, beats, b, unique)                                       \
    __extension__({                                                          \
        __typeof__((a) + (b)) first##unique = (a);                           \
        __typeof__((a) + (b)) second##unique = (b);                          \
        first##unique beats second##unique ? first##unique : second##unique; \
    })

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define CACHE_LINE ((size_t)64)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

/* Whether [offset, offset + bytes) lies in [0, limit), whatever the values. */
static inline bool range_fits(uint64_t offset, uint64_t bytes, uint64_t limit) {
    return offset <= limit && bytes <= limit - offset;
}

/* Folds `value` into a hash of a sequence. It detects accidents, not attacks. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ (hash >> 29);
}

static inline uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}
