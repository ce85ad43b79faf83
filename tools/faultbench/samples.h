/* Order statistics of measured times. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline int samples_compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* It sorts them. */
static inline double samples_percentile(uint64_t *samples, size_t count, size_t percent) {
    qsort(samples, count, sizeof *samples, samples_compare);
    size_t index = (count - 1) * percent / 100;
    return (double)samples[index];
}
