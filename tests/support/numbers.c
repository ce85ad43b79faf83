#include "tests/support/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct layout layout_of(colld_type type) {
    static const struct layout compounds[TYPE_END] = {
        [COLLD_COMPLEX64] = {COLLD_FLOAT32, 2, 0},
        [COLLD_COMPLEX128] = {COLLD_FLOAT64, 2, 0},
        [COLLD_LONG_DOUBLE_COMPLEX] = {COLLD_LONG_DOUBLE, 2, 0},
        [COLLD_INT16_INDEX] = {COLLD_INT16, 1, 4},
        [COLLD_INT32_INDEX] = {COLLD_INT32, 1, 4},
        [COLLD_INT64_INDEX] = {COLLD_INT64, 1, 8},
        [COLLD_FLOAT32_INDEX] = {COLLD_FLOAT32, 1, 4},
        [COLLD_FLOAT64_INDEX] = {COLLD_FLOAT64, 1, 8},
        [COLLD_LONG_DOUBLE_INDEX] = {COLLD_LONG_DOUBLE, 1, sizeof(long double)},
    };
    return compounds[type].parts ? compounds[type] : (struct layout){type, 1, 0};
}

bool scalar_is_float(colld_type scalar) {
    return scalar >= COLLD_FLOAT16;
}

bool scalar_is_signed(colld_type scalar) {
    return scalar >= COLLD_INT8 && scalar <= COLLD_INT64;
}

uint64_t integer_read(colld_type scalar, const void *from) {
    uint64_t bits = 0;
    memcpy(&bits, from, type_bytes(scalar));
    uint64_t sign = scalar_is_signed(scalar) ? UINT64_C(1) << (8 * type_bytes(scalar) - 1) : 0;
    return (bits ^ sign) - sign;
}

struct half_format {
    int fraction_bits;
    int least_exponent; /* That of the smallest subnormal. */
    unsigned infinity;
};

static struct half_format half_format(colld_type scalar) {
    return scalar == COLLD_FLOAT16 ? (struct half_format){10, -24, 0x7c00}
                                   : (struct half_format){7, -133, 0x7f80};
}

static long double half_decode(struct half_format format, unsigned bits) {
    unsigned magnitude = bits & 0x7fff;
    int steps = MAX((int)(magnitude >> format.fraction_bits) - 1, 0);
    long double value =
        ldexpl(magnitude - (steps << format.fraction_bits), format.least_exponent + steps);
    if (magnitude >= format.infinity)
        value = magnitude == format.infinity ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
}

static uint16_t half_encode(struct half_format format, long double value) {
    unsigned sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value))
        return format.infinity | 1U << (format.fraction_bits - 1);
    if (value == 0 || isinf(value))
        return sign | (value == 0 ? 0 : format.infinity);

    int steps = MAX(ilogbl(value) - format.fraction_bits - format.least_exponent, 0);
    unsigned units = nearbyintl(ldexpl(fabsl(value), -format.least_exponent - steps));
    return sign | MIN((steps << format.fraction_bits) + units, format.infinity);
}

union number {
    uint16_t half;
    float f32;
    double f64;
    long double widest;
    int64_t integer;
};

long double number_read(colld_type scalar, const void *from) {
    union number number;
    memcpy(&number, from, type_bytes(scalar));
    switch (scalar) {
    case COLLD_FLOAT16:
    case COLLD_BFLOAT16:
        return half_decode(half_format(scalar), number.half);
    case COLLD_FLOAT32:
        return number.f32;
    case COLLD_FLOAT64:
        return number.f64;
    case COLLD_LONG_DOUBLE:
        return number.widest;
    default:
        return scalar_is_signed(scalar) ? (long double)(int64_t)integer_read(scalar, from)
                                        : (long double)integer_read(scalar, from);
    }
}

void number_write(colld_type scalar, void *to, long double value) {
    union number number;
    size_t bytes = type_bytes(scalar);
    if (isnan(value))
        value = NAN;
    switch (scalar) {
    case COLLD_FLOAT16:
    case COLLD_BFLOAT16:
        number.half = half_encode(half_format(scalar), value);
        break;
    case COLLD_FLOAT32:
        number.f32 = (float)value;
        break;
    case COLLD_FLOAT64:
        number.f64 = (double)value;
        break;
    case COLLD_LONG_DOUBLE:
        number.widest = value;
        bytes = LDBL_MANT_DIG == 64 ? 10 : bytes;
        break;
    default:
        number.integer = value < 0 ? (int64_t)value : (int64_t)(uint64_t)value;
    }
    memcpy(to, &number, bytes);
}
