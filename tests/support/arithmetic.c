#include "tests/support/arithmetic.h"

#include "tests/support/numbers.h"

#include <math.h>
#include <string.h>

static uint64_t integer_apply(colld_type type, colld_op op, uint64_t a, uint64_t b) {
    bool less = scalar_is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
    const uint64_t results[OP_END] = {
        [COLLD_SUM] = a + b,
        [COLLD_PRODUCT] = a * b,
        [COLLD_MIN] = less ? a : b,
        [COLLD_MAX] = less ? b : a,
        [COLLD_LOGICAL_AND] = a && b,
        [COLLD_LOGICAL_OR] = a || b,
        [COLLD_LOGICAL_XOR] = !a != !b,
        [COLLD_BITWISE_AND] = a & b,
        [COLLD_BITWISE_OR] = a | b,
        [COLLD_BITWISE_XOR] = a ^ b,
    };
    return results[op];
}

#define ARITHMETIC(sign, a, b) ((sign) == '+' ? (a) + (b) : (sign) == '*' ? (a) * (b) : (a) / (b))

/* Rounded to the precision in which `scalar` is accumulated. */
static long double calculate(colld_type scalar, long double a, char sign, long double b) {
    if (scalar == COLLD_LONG_DOUBLE)
        return ARITHMETIC(sign, a, b);
    if (scalar == COLLD_FLOAT64)
        return ARITHMETIC(sign, (double)a, (double)b);
    return ARITHMETIC(sign, (float)a, (float)b);
}

static long double extreme(bool least, long double a, long double b) {
    if (isnan(a) || isnan(b))
        return NAN;
    if (a == 0 && b == 0)
        return (signbit(a) != 0) == least ? a : b;
    return least ? fminl(a, b) : fmaxl(a, b);
}

struct element {
    long double parts[2];
    int32_t index;
};

static struct element element_read(struct layout layout, const uint8_t *from) {
    struct element element = {{0, 0}, 0};
    for (size_t i = 0; i < layout.parts; i++)
        element.parts[i] = number_read(layout.scalar, from + i * type_bytes(layout.scalar));
    if (layout.index_offset)
        memcpy(&element.index, from + layout.index_offset, sizeof element.index);
    return element;
}

static int32_t index_of(long double value, struct element element) {
    bool holds = value == element.parts[0] || (isnan(value) && isnan(element.parts[0]));
    return holds ? element.index : INT32_MAX;
}

static struct element element_apply(struct layout layout, colld_op op, struct element left,
                                    struct element right) {
    colld_type type = layout.scalar;
    const long double *a = left.parts;
    const long double *b = right.parts;
    if (op == COLLD_SUM || op == COLLD_AVERAGE)
        return (struct element){
            {calculate(type, a[0], '+', b[0]), calculate(type, a[1], '+', b[1])}, 0};
    if (op == COLLD_PRODUCT && layout.parts == 1)
        return (struct element){{calculate(type, a[0], '*', b[0])}, 0};
    if (op == COLLD_PRODUCT) {
        long double re = calculate(type, calculate(type, a[0], '*', b[0]), '+',
                                   -calculate(type, a[1], '*', b[1]));
        long double im = calculate(type, calculate(type, a[0], '*', b[1]), '+',
                                   calculate(type, a[1], '*', b[0]));
        return (struct element){{re, im}, 0};
    }
    long double value = extreme(op == COLLD_MIN || op == COLLD_MINLOC, a[0], b[0]);
    return (struct element){{value}, MIN(index_of(value, left), index_of(value, right))};
}

static void fold_integers(colld_type type, colld_op op, struct column column, uint8_t *result) {
    uint64_t total = integer_read(type, column.first);
    for (size_t s = 1; s < column.count; s++)
        total =
            integer_apply(type, op, total, integer_read(type, column.first + s * column.stride));
    memcpy(result, &total, type_bytes(type));
}

static void fold_others(colld_type type, colld_op op, struct column column, uint8_t *result) {
    struct layout layout = layout_of(type);
    struct element total = element_read(layout, column.first);
    for (size_t s = 1; s < column.count; s++)
        total = element_apply(layout, op, total,
                              element_read(layout, column.first + s * column.stride));

    for (size_t part = 0; part < layout.parts; part++) {
        long double value = total.parts[part];
        if (op == COLLD_AVERAGE)
            value = calculate(layout.scalar, value, '/', column.count);
        number_write(layout.scalar, result + part * type_bytes(layout.scalar), value);
    }
    if (layout.index_offset)
        memcpy(result + layout.index_offset, &total.index, sizeof total.index);
}

void arithmetic_fold(colld_type type, colld_op op, struct column column, uint8_t *result) {
    memset(result, 0, type_bytes(type));
    (scalar_is_float(type) ? fold_others : fold_integers)(type, op, column, result);
}

bool arithmetic_is_defined(colld_type type, colld_op op) {
    struct layout layout = layout_of(type);
    bool logical = op >= COLLD_LOGICAL_AND && op <= COLLD_LOGICAL_XOR;
    bool bitwise = op >= COLLD_BITWISE_AND && op <= COLLD_BITWISE_XOR;
    if (layout.index_offset)
        return op == COLLD_MINLOC || op == COLLD_MAXLOC;
    if (type == COLLD_BYTE || type == COLLD_BOOL)
        return type == COLLD_BYTE ? bitwise : logical;
    if (op == COLLD_MIN || op == COLLD_MAX)
        return layout.parts == 1;
    return op == COLLD_SUM || op == COLLD_PRODUCT ||
           (scalar_is_float(type) ? op == COLLD_AVERAGE : logical || bitwise);
}
