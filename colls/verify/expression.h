/* Symbolic values: one rank's input, or two values combined.
 *
 * A value does not say which block it is. Steps and messages have been checked to keep shapes, so a
 * value can only ever lie in a block of its own shape. */
#pragma once

#include "colls/verify/finding.h"

typedef int value;
enum { UNWRITTEN = 0 };

struct expressions;

/* With room for that many calls of expressions_combine. NULL: out of memory. */
struct expressions *expressions_create(int ranks, size_t combinations);
void expressions_destroy(struct expressions *expressions);

static inline value input_of(int rank) {
    return rank + 1;
}

value expressions_combine(struct expressions *expressions, value left, value right);

/* Whether `result` combines the inputs of `count` ranks from `first` on, once each: VERDICT_PROVEN,
 * VERDICT_OUT_OF_ORDER if it does but not in rank order, or VERDICT_WRONG_RESULT. */
enum verdict expressions_judge(struct expressions *expressions, value result, int first, int count);

/* Whether two results, neither of them wrong, have the same operands in the same brackets. */
bool expressions_equal(struct expressions *expressions, value a, value b);
