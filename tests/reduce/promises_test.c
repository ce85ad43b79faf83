/* Results that are promised, including those that other libraries have got wrong. Each holds with
 * the sources in every rotation, in every variant, and in every part of a long buffer. */
#include "tests/reduce/samples.h"

#include <math.h>

enum { COUNT = 333, MOST_SOURCES = 28, LARGEST_BYTES = 32 };

#define RANKS_0_TO_14 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
#define RANKS_15_TO_27 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27

/* The index of a pair is the position of its value here. */
static const struct row {
    const char *name;
    colld_type type;
    colld_op op;
    size_t source_count;
    double values[MOST_SOURCES];
    double want;
    int32_t want_index;
} rows[] = {
    {"a uint8 sum wraps", COLLD_UINT8, COLLD_SUM, 2, {5, 253}, .want = 2},
    {"an int32 sum wraps", COLLD_INT32, COLLD_SUM, 2, {INT32_MAX, 1}, .want = INT32_MIN},
    {"an int16 product wraps", COLLD_INT16, COLLD_PRODUCT, 2, {-32768, -1}, .want = -32768},
    {"uint64 min is unsigned", COLLD_UINT64, COLLD_MIN, 2, {0, 0x1.fffffffffffffp63}, .want = 0},
    {"uint8 min is unsigned", COLLD_UINT8, COLLD_MIN, 2, {0, 255}, .want = 0},
    {"int8 min is signed", COLLD_INT8, COLLD_MIN, 2, {0, -1}, .want = -1},
    {"a logical result is 0 or 1", COLLD_INT32, COLLD_LOGICAL_AND, 2, {256, 2}, .want = 1},
    {"min keeps a NaN", COLLD_FLOAT32, COLLD_MIN, 4, {1, NAN, 3, 4}, .want = NAN},
    {"max keeps a NaN", COLLD_FLOAT64, COLLD_MAX, 3, {INFINITY, NAN, 3}, .want = NAN},
    {"long double min keeps a NaN", COLLD_LONG_DOUBLE, COLLD_MIN, 3, {1, NAN, 3}, .want = NAN},
    {"-0 is the lesser zero", COLLD_FLOAT32, COLLD_MIN, 2, {0.0, -0.0}, .want = -0.0},
    {"+0 is the greater zero", COLLD_FLOAT16, COLLD_MAX, 2, {0.0, -0.0}, .want = 0.0},
    {"a new NaN is the canonical one",
     COLLD_FLOAT32,
     COLLD_SUM,
     2,
     {INFINITY, -INFINITY},
     .want = NAN},
    {"subnormals are kept", COLLD_FLOAT32, COLLD_SUM, 2, {0x1p-149, 0x1p-149}, .want = 0x1p-148},
    {"bfloat16 rounds once", COLLD_BFLOAT16, COLLD_SUM, 3, {256, 1, 1}, .want = 258},
    {"float16 may overflow on the way",
     COLLD_FLOAT16,
     COLLD_AVERAGE,
     2,
     {65504, 65504},
     .want = 65504},
    {"the average of 15 ranks", COLLD_FLOAT32, COLLD_AVERAGE, 15, {RANKS_0_TO_14}, .want = 7},
    {"the average of 28 ranks",
     COLLD_FLOAT32,
     COLLD_AVERAGE,
     28,
     {RANKS_0_TO_14, RANKS_15_TO_27},
     .want = 13.5},
    {"one source is left as it is", COLLD_INT32, COLLD_LOGICAL_OR, 1, {5}, .want = 5},
    {"one source loses its padding", COLLD_LONG_DOUBLE_INDEX, COLLD_MINLOC, 1, {5}, 5, 0},
    {"minloc ties go to the lowest index",
     COLLD_INT16_INDEX,
     COLLD_MINLOC,
     4,
     {3, -2, 5, -2},
     -2,
     1},
    {"maxloc ties go to the lowest index", COLLD_INT64_INDEX, COLLD_MAXLOC, 3, {3, 7, 7}, 7, 1},
    {"minloc finds the first NaN",
     COLLD_FLOAT64_INDEX,
     COLLD_MINLOC,
     4,
     {-INFINITY, NAN, 0, NAN},
     NAN,
     1},
    {"maxloc finds the first NaN",
     COLLD_FLOAT32_INDEX,
     COLLD_MAXLOC,
     3,
     {INFINITY, NAN, NAN},
     NAN,
     1},
    {"zeros tie in minloc", COLLD_FLOAT32_INDEX, COLLD_MINLOC, 3, {1, 0.0, -0.0}, -0.0, 1},
};

static void array_fill(colld_type type, uint8_t *array, long double value, int32_t index) {
    struct layout layout = layout_of(type);
    for (size_t i = 0; i < COUNT; i++, array += type_bytes(type)) {
        number_write(layout.scalar, array, value);
        if (layout.index_offset)
            memcpy(array + layout.index_offset, &index, sizeof index);
    }
}

static void check_rotation(const struct row *row, size_t rotation) {
    static uint8_t inputs[MOST_SOURCES * COUNT * LARGEST_BYTES];
    uint8_t got[COUNT * LARGEST_BYTES];
    uint8_t want[COUNT * LARGEST_BYTES] = {0};
    size_t bytes = COUNT * type_bytes(row->type);
    memset(inputs, 0xee, sizeof inputs);
    for (size_t s = 0; s < row->source_count; s++) {
        size_t position = (s + rotation) % row->source_count;
        array_fill(row->type, inputs + s * bytes, row->values[position], position);
    }
    array_fill(row->type, want, row->want, row->want_index);

    struct reducer reducer;
    assert_true(reducer_for(&reducer, row->type, row->op, row->source_count));
    fold_arrays(&reducer, inputs, row->source_count, got, COUNT);
    assert_memory_equal(got, want, bytes);
}

static void promise_is_kept(void **state) {
    const struct row *row = *state;
    for (size_t i = 0; i < variant_count && variants[i].runs_here(); i++) {
        variant_use(&variants[i]);
        for (size_t rotation = 0; rotation < row->source_count; rotation++)
            check_rotation(row, rotation);
    }
}

int main(void) {
    return RUN_ROWS(rows, promise_is_kept) != 0;
}
