#include "tools/colldctl/measure/statistics.h"

#include "proto/base.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORTHWHILE_RATIO 0.95
#define ONE_SIDED_95_PERCENT 1.645 /* In standard deviations. */

static int value_compare(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, int count, double fraction) {
    qsort(values, count, sizeof *values, value_compare);
    double place = fraction * (count - 1);
    double below = values[(int)floor(place)];
    return below + (place - floor(place)) * (values[(int)ceil(place)] - below);
}

double median(const double *values, int count) {
    double copy[MAX_SAMPLES];
    memcpy(copy, values, count * sizeof *values);
    return quantile(copy, count, 0.5);
}

double series_ratio(const struct series *series, const struct series *other) {
    double ratios[MAX_SAMPLES];
    int pairs = MIN(series->count, other->count);
    for (int i = 0; i < pairs; i++)
        ratios[i] = series->us[i] / other->us[i];
    return median(ratios, pairs);
}

/* A sign test, since it assumes nothing about how times are spread. */
bool series_beats(const struct series *rival, const struct series *holder) {
    int pairs = MIN(rival->count, holder->count);
    int lead = 0;
    for (int i = 0; i < pairs; i++)
        lead += rival->us[i] < holder->us[i] ? 1 : -1;
    return pairs >= MIN_SAMPLES && lead >= ONE_SIDED_95_PERCENT * sqrt(pairs) &&
           series_ratio(rival, holder) <= WORTHWHILE_RATIO;
}
