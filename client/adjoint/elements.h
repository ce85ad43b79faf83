/* Loops over floats or doubles at any alignment. With a count of 0, any pointer is accepted. */
#pragma once

#include "colld.h"

typedef float loose_float __attribute__((aligned(1), may_alias));
typedef double loose_double __attribute__((aligned(1), may_alias));

/* Refuses, in the name of `function`, a type that has no derivative. */
colld_status elements_check_type(const char *function, colld_type type);

static inline size_t element_bytes(colld_type type) {
    return type == COLLD_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Sizes stop at SIZE_MAX, which no allocation and no shadow can satisfy. */
static inline size_t size_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_sum(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static inline size_t elements_bytes(colld_type type, size_t count) {
    return size_product(count, element_bytes(type));
}

/* One operation on two floats, done in double and rounded, gives the bits that it has in float. */
static inline double element_get(colld_type type, const void *elements, size_t i) {
    return type == COLLD_FLOAT32 ? ((const loose_float *)elements)[i]
                                 : ((const loose_double *)elements)[i];
}

static inline void element_set(colld_type type, void *elements, size_t i, double value) {
    if (type == COLLD_FLOAT32)
        ((loose_float *)elements)[i] = (float)value;
    else
        ((loose_double *)elements)[i] = value;
}

/* A weight of zero selects nothing, even from an infinity or a NaN. */
static inline double weighted(double weight, double value) {
    return weight == 0 ? 0 : weight * value;
}

void elements_copy(colld_type type, void *to, const void *from, size_t count);
void elements_zero(colld_type type, void *elements, size_t count);

/* Copies, and zeroes the source. */
void elements_take(colld_type type, void *to, void *from, size_t count);

void elements_add(colld_type type, void *to, const void *from, size_t count);
void elements_divide(colld_type type, void *elements, size_t count, int divisor);

/* `to` may be `from`. */
void elements_weigh(colld_type type, void *to, const void *from, const void *weights, size_t count);
