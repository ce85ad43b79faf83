/* Kernels for long double, complex products and value-index pairs. They have the form of a user's
 * operation and run on tiles, as it does. */
#include "colls/reduce/kernel.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The x87 format fills 10 bytes of its 16. */
#define LONG_DOUBLE_VALUE_BYTES (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

// clang-format off

#define VALUE_BYTES(value)                                                        \
    _Generic(value, long double: LONG_DOUBLE_VALUE_BYTES, default: sizeof(value))

/* Makes a value and the `bytes` that it and its padding take depend on nothing but the number. */
#define NORMALISE(value, bytes)                                                         \
    do {                                                                                \
        if (IS_NAN(value))                                                              \
            (value) = NAN_OF(value);                                                    \
        memset((char *)&(value) + VALUE_BYTES(value), 0, (bytes) - VALUE_BYTES(value)); \
    } while (0)

/* Unlike isnan and NAN, these take the integers of pairs too. */
#define IS_NAN(value) ((value) != (value))
#define NAN_OF(value) _Generic(value, int16_t: 0, int32_t: 0, int64_t: 0, default: NAN)

/* Defines a colld_reduce_fn by an expression in `a` and `b`. */
#define OPERATION(name, type, ...)                                                 \
    static void name(const void *left, void *right, size_t count, void *context) { \
        (void)context;                                                             \
        for (size_t i = 0; i < count; i++) {                                       \
            type a = ((const type *)left)[i];                                      \
            type b = ((type *)right)[i];                                           \
            ((type *)right)[i] = __VA_ARGS__;                                      \
        }                                                                          \
    }

#define KERNEL(...) &(const struct kernel){.widening = 1, .scalar = {.combine = __VA_ARGS__}}

/* Whether `a` is the extreme of the two: a NaN always is, and -0 lies below +0. */
#define BELOW(a, b) (IS_NAN(a) || (a) < (b) || ((a) == (b) && signbit((double)(a))))
#define ABOVE(a, b) (IS_NAN(a) || (a) > (b) || ((a) == (b) && !signbit((double)(a))))

/* Long double */

OPERATION(long_double_sum, long double, a + b)
OPERATION(long_double_product, long double, a * b)
OPERATION(long_double_min, long double, BELOW(a, b) ? a : b)
OPERATION(long_double_max, long double, ABOVE(a, b) ? a : b)

static void long_double_normalise(void *elements, size_t count) {
    long double *values = elements;
    for (size_t i = 0; i < count; i++)
        NORMALISE(values[i], sizeof *values);
}

static void long_double_divide(void *elements, size_t count, size_t divisor) {
    long double *values = elements;
    for (size_t i = 0; i < count; i++)
        values[i] /= (long double)divisor;
}

/* Complex numbers. C's own product calls a library whose rounding differs between processors. */

#define COMPLEX(name, part)                                                        \
    struct name {                                                                  \
        part re, im;                                                               \
    };                                                                             \
    OPERATION(name##_product, struct name,                                         \
              (struct name){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}) \
    static void name##_normalise(void *elements, size_t count) {                   \
        for (size_t i = 0; i < 2 * count; i++)                                     \
            NORMALISE(((part *)elements)[i], sizeof(part));                        \
    }

COMPLEX(complex64, float)
COMPLEX(complex128, double)
COMPLEX(long_complex, long double)

static void long_complex_sum(const void *left, void *right, size_t count, void *context) {
    long_double_sum(left, right, 2 * count, context);
}

static void long_complex_divide(void *elements, size_t count, size_t divisor) {
    long_double_divide(elements, 2 * count, divisor);
}

/* Pairs. The value is that of min or max. The index is the lowest at which an equal value was seen,
 * where -0 equals +0 and one NaN equals another. */

#define TIED(a, b) ((a) == (b) || (IS_NAN(a) && IS_NAN(b)))

#define LOCATING(name, pair, wins)                               \
    static struct pair name##_of(struct pair a, struct pair b) { \
        struct pair best = wins(a.value, b.value) ? a : b;       \
        if (TIED(a.value, b.value))                              \
            best.index = MIN(a.index, b.index);                  \
        return best;                                             \
    }                                                            \
    OPERATION(name, struct pair, name##_of(a, b))

#define PAIR(name, type)                                               \
    struct name {                                                      \
        type value;                                                    \
        int32_t index;                                                 \
    };                                                                 \
    LOCATING(name##_minloc, name, BELOW)                               \
    LOCATING(name##_maxloc, name, ABOVE)                               \
    static void name##_normalise(void *elements, size_t count) {       \
        struct name *pairs = elements;                                 \
        size_t used = offsetof(struct name, index) + sizeof(int32_t);  \
        for (size_t i = 0; i < count; i++) {                           \
            NORMALISE(pairs[i].value, offsetof(struct name, index));   \
            memset((char *)&pairs[i] + used, 0, sizeof *pairs - used); \
        }                                                              \
    }

PAIR(i16_pair, int16_t)
PAIR(i32_pair, int32_t)
PAIR(i64_pair, int64_t)
PAIR(f32_pair, float)
PAIR(f64_pair, double)
PAIR(long_pair, long double)

#define PAIR_KERNELS(name)                                    \
    [COLLD_MINLOC] = KERNEL(name##_minloc, name##_normalise), \
    [COLLD_MAXLOC] = KERNEL(name##_maxloc, name##_normalise)

kernel_table kernels_scalar = {
    [COLLD_LONG_DOUBLE] = {
        [COLLD_SUM]     = KERNEL(long_double_sum, long_double_normalise),
        [COLLD_PRODUCT] = KERNEL(long_double_product, long_double_normalise),
        [COLLD_MIN]     = KERNEL(long_double_min, long_double_normalise),
        [COLLD_MAX]     = KERNEL(long_double_max, long_double_normalise),
        [COLLD_AVERAGE] = KERNEL(long_double_sum, long_double_normalise, long_double_divide),
    },
    [COLLD_LONG_DOUBLE_COMPLEX] = {
        [COLLD_SUM]     = KERNEL(long_complex_sum, long_complex_normalise),
        [COLLD_PRODUCT] = KERNEL(long_complex_product, long_complex_normalise),
        [COLLD_AVERAGE] = KERNEL(long_complex_sum, long_complex_normalise, long_complex_divide),
    },
    [COLLD_COMPLEX64] = {[COLLD_PRODUCT] = KERNEL(complex64_product, complex64_normalise)},
    [COLLD_COMPLEX128] = {[COLLD_PRODUCT] = KERNEL(complex128_product, complex128_normalise)},
    [COLLD_INT16_INDEX] = {PAIR_KERNELS(i16_pair)},
    [COLLD_INT32_INDEX] = {PAIR_KERNELS(i32_pair)},
    [COLLD_INT64_INDEX] = {PAIR_KERNELS(i64_pair)},
    [COLLD_FLOAT32_INDEX] = {PAIR_KERNELS(f32_pair)},
    [COLLD_FLOAT64_INDEX] = {PAIR_KERNELS(f64_pair)},
    [COLLD_LONG_DOUBLE_INDEX] = {PAIR_KERNELS(long_pair)},
};

// clang-format on
