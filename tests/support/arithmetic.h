/* The built-in operations, one element at a time, sharing nothing with the kernels. */
#pragma once

#include "proto/collective.h"

/* `count` operands that lie `stride` bytes apart. */
struct column {
    const uint8_t *first;
    size_t stride;
    size_t count;
};

/* Folds the column from left to right into one element, with zeros for padding. */
void arithmetic_fold(colld_type type, colld_op op, struct column column, uint8_t *result);

/* Whether the pair makes sense. */
bool arithmetic_is_defined(colld_type type, colld_op op);
