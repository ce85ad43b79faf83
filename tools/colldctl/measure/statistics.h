/* Comparing times that are noisy, skewed and apt to drift. */
#pragma once

#include <stdbool.h>

enum { MAX_SAMPLES = 21, MIN_SAMPLES = 3 };

/* Two series that were taken in turns pair up by index. */
struct series {
    double us[MAX_SAMPLES];
    int count;
};

/* Sorts the values, and gives the one that `fraction` of the others lie below. */
double quantile(double *values, int count, double fraction);

/* Of 1 to MAX_SAMPLES values. */
double median(const double *values, int count);

static inline double series_median(const struct series *series) {
    return median(series->us, series->count);
}

/* The median ratio within pairs, in which a drift that both share cancels out. */
double series_ratio(const struct series *series, const struct series *other);

/* Whether `rival` is at least 5% faster, in more of the pairs than chance would explain. */
bool series_beats(const struct series *rival, const struct series *holder);
