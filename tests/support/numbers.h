/* Reads and writes elements in plain arithmetic, sharing nothing with the kernels. */
#pragma once

#include "proto/collective.h"

/* Complex numbers have two parts of the scalar type, and pairs have an index after their one. */
struct layout {
    colld_type scalar;
    size_t parts;
    size_t index_offset; /* 0 if there is no index. */
};

struct layout layout_of(colld_type type);
bool scalar_is_float(colld_type scalar);
bool scalar_is_signed(colld_type scalar);

/* Extended by its sign, if it has one. */
uint64_t integer_read(colld_type scalar, const void *from);

/* Any scalar. Writing rounds to nearest even, makes a NaN the canonical one, and leaves padding. */
long double number_read(colld_type scalar, const void *from);
void number_write(colld_type scalar, void *to, long double value);
