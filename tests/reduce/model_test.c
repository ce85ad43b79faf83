/* The portable kernels against a model that takes one element at a time, and against themselves
 * when a fold is cut into calls. */
#include "tests/reduce/samples.h"
#include "tests/support/arithmetic.h"

#include <stdio.h>

/* More than a tile of all but the smallest types, and an odd number of vectors. */
enum { COUNT = 4397, SOURCES = 5, LARGEST_BYTES = 32 };

static uint8_t inputs[SOURCES * COUNT * LARGEST_BYTES];
static uint8_t output[COUNT * LARGEST_BYTES];

struct row {
    const char *name;
    colld_type type;
    colld_op op;
    char text[48];
};

static const uint8_t *input_at(colld_type type, size_t source, size_t i) {
    return inputs + (source * COUNT + i) * type_bytes(type);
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
            uint8_t want[LARGEST_BYTES];
            struct column column = {input_at(row->type, 0, i), COUNT * bytes, source_count};
            arithmetic_fold(row->type, row->op, column, want);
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
