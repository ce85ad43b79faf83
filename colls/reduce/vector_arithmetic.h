/* The operations, lane by lane. */
#pragma once

#include "colls/reduce/vector.h"

#include <math.h>

/* Defines `type_name(left, right)` by an expression in `a` and `b`, their lanes of that type. */
#define OPERATION(type, name, expression)                           \
    static inline vector type##_##name(vector left, vector right) { \
        type##_lanes a = (type##_lanes)left;                        \
        type##_lanes b = (type##_lanes)right;                       \
        return (vector)(expression);                                \
    }

// clang-format off

/* Unsigned lanes wrap, and in two's complement give the signed result too. */
#define INTEGER_OPERATIONS(bits)                                \
    OPERATION(u##bits, sum, a + b)                              \
    OPERATION(u##bits, product, a * b)                          \
    OPERATION(u##bits, min, LANES_SELECT(a < b, a, b))          \
    OPERATION(u##bits, max, LANES_SELECT(a > b, a, b))          \
    OPERATION(i##bits, min, LANES_SELECT(a < b, a, b))          \
    OPERATION(i##bits, max, LANES_SELECT(a > b, a, b))          \
    OPERATION(u##bits, logical_and, ~((a == 0) | (b == 0)) & 1) \
    OPERATION(u##bits, logical_or, ((a | b) != 0) & 1)          \
    OPERATION(u##bits, logical_xor, ((a == 0) ^ (b == 0)) & 1)

INTEGER_OPERATIONS(8)
INTEGER_OPERATIONS(16)
INTEGER_OPERATIONS(32)
INTEGER_OPERATIONS(64)

OPERATION(u8, bitwise_and, a & b)
OPERATION(u8, bitwise_or, a | b)
OPERATION(u8, bitwise_xor, a ^ b)

/* min drops the greater operand and ORs what is left. If neither is greater, the OR of -0 and +0 is
 * -0 and that of a NaN with anything is a NaN, which makes it IEEE 754's `minimum`.
 *
 * Which NaN an operation gives depends on the processor and on the order that the compiler chose
 * for the operands. That it is a NaN does not, so one replacement after the last step suffices. */
#define FLOAT_OPERATIONS(type, scalar)                                               \
    OPERATION(type, sum, a + b)                                                      \
    OPERATION(type, product, a * b)                                                  \
    OPERATION(type, min, (left & ~(vector)(b < a)) | (right & ~(vector)(a < b)))     \
    OPERATION(type, max, -(type##_lanes)type##_min((vector)-a, (vector)-b))          \
                                                                                     \
    static inline vector type##_canonical(vector value) {                            \
        type##_lanes lanes = (type##_lanes)value;                                    \
        __typeof__(lanes == lanes) bits = (__typeof__(bits))value;                   \
        __typeof__(bits) nans = (__typeof__(bits))((scalar)NAN - (type##_lanes){0}); \
        return (vector)LANES_SELECT(lanes != lanes, nans, bits);                     \
    }                                                                                \
                                                                                     \
    static inline vector type##_divide(vector sum, size_t divisor) {                 \
        return (vector)((type##_lanes)sum / (scalar)divisor);                        \
    }

FLOAT_OPERATIONS(f32, float)
FLOAT_OPERATIONS(f64, double)

// clang-format on
