/* Inputs for the kernels' tests, and short ways to run them. */
#pragma once

#include "colls/reduce/variants.h"
#include "tests/support/numbers.h"
#include "tests/support/rows.h"

/* Random bits, mixed with zeros, extremes, subnormals, infinities and NaNs of both kinds and signs.
 * Pairs often tie, and padding is dirty. */
void samples_fill(colld_type type, void *elements, size_t count, uint64_t seed);

/* False if the pair is refused. */
bool reducer_for(struct reducer *reducer, colld_type type, colld_op op, size_t divisor);

/* The type of a partial result. */
colld_type partial_type(colld_type type);

/* Makes later reducers use `variant`, or skips the test if this processor cannot run it. */
void variant_use(const struct variant *variant);

/* Folds `source_count` arrays of `count` elements, which lie one after another, into `result`. */
void fold_arrays(const struct reducer *reducer, const void *arrays, size_t source_count,
                 void *result, size_t count);
