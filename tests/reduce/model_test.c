/* The portable kernels against a model that takes one element at a time, and against themselves
 * when a fold is cut into calls. */
#include "tests/reduce/samples.h"

#include <math.h>
#include <stdio.h>

/* More than a tile of the larger types, and an odd number of vectors. */
enum { COUNT = 1103, SOURCES = 5, LARGEST_BYTES = 32 };

static uint8_t inputs[SOURCES * COUNT * LARGEST_BYTES];
static uint8_t output[COUNT * LARGEST_BYTES];

struct row {
    const char *name;
    colld_type type;
    colld_op op;
    char text[48];
};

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

static const uint8_t *input_at(colld_type type, size_t source, size_t i) {
    return inputs + (source * COUNT + i) * type_bytes(type);
}

static void model_integer(const struct row *row, size_t source_count, size_t i, uint8_t *result) {
    uint64_t total = integer_read(row->type, input_at(row->type, 0, i));
    for (size_t s = 1; s < source_count; s++)
        total = integer_apply(row->type, row->op, total,
                              integer_read(row->type, input_at(row->type, s, i)));
    memcpy(result, &total, type_bytes(row->type));
}

static void model_other(const struct row *row, size_t source_count, size_t i, uint8_t *result) {
    struct layout layout = layout_of(row->type);
    struct element total = element_read(layout, input_at(row->type, 0, i));
    for (size_t s = 1; s < source_count; s++)
        total =
            element_apply(layout, row->op, total, element_read(layout, input_at(row->type, s, i)));

    for (size_t part = 0; part < layout.parts; part++) {
        long double value = total.parts[part];
        if (row->op == COLLD_AVERAGE)
            value = calculate(layout.scalar, value, '/', source_count);
        number_write(layout.scalar, result + part * type_bytes(layout.scalar), value);
    }
    if (layout.index_offset)
        memcpy(result + layout.index_offset, &total.index, sizeof total.index);
}

static struct reducer prepare(const struct row *row, size_t source_count) {
    struct reducer reducer;
    assert_true(reducer_for(&reducer, row->type, row->op, source_count));
    samples_fill(row->type, inputs, SOURCES * COUNT, row->op + source_count);
    fold_arrays(&reducer, inputs, source_count, output, COUNT);
    return reducer;
}

static void kernel_equals_model(void **state) {
    const struct row *row = *state;
    for (size_t source_count = 2; source_count <= SOURCES; source_count++) {
        size_t bytes = prepare(row, source_count).element_bytes;
        for (size_t i = 0; i < COUNT; i++) {
            uint8_t want[LARGEST_BYTES] = {0};
            (scalar_is_float(row->type) ? model_other : model_integer)(row, source_count, i, want);
            assert_memory_equal(output + i * bytes, want, bytes);
        }
    }
}

/* One source at a time into a partial result, in place, which is converted last. */
static void cutting_keeps_the_bits(void **state) {
    static uint8_t partial[sizeof output], pieced[sizeof output];
    const struct row *row = *state;
    for (size_t source_count = 1; source_count <= SOURCES; source_count += SOURCES - 1) {
        struct reducer reducer = prepare(row, source_count);
        assert_int_equal(reducer.partial_bytes, type_bytes(partial_type(row->type)));

        struct operand total = {partial, FORM_PARTIAL};
        reduce_fold(&reducer, &(struct operand){inputs, FORM_ELEMENTS}, 1, &total, 1, COUNT);
        for (size_t s = 1; s < source_count; s++) {
            struct operand pair[] = {total, {(void *)input_at(row->type, s, 0), FORM_ELEMENTS}};
            reduce_fold(&reducer, pair, 2, &total, 1, COUNT);
        }
        reduce_fold(&reducer, &total, 1, &(struct operand){pieced, FORM_STREAMED}, 1, COUNT);
        assert_memory_equal(pieced, output, COUNT * reducer.element_bytes);
    }
}

int main(void) {
    static struct row rows[TYPE_END * OP_END];
    size_t count = 0;
    fastest_kernels = &kernels_portable;
    for (colld_type type = COLLD_BYTE; type < (colld_type)TYPE_END; type++) {
        for (colld_op op = COLLD_SUM; op < OP_USER; op++) {
            struct row *row = &rows[count];
            *row = (struct row){.name = row->text, .type = type, .op = op};
            snprintf(row->text, sizeof row->text, "%s %s", type_name(type), op_name(op));
            count += reducer_for(&(struct reducer){0}, type, op, 1);
        }
    }
    return rows_run("model", kernel_equals_model, rows, count, sizeof *rows) ||
           rows_run("cutting", cutting_keeps_the_bits, rows, count, sizeof *rows);
}
