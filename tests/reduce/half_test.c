/* Every 16-bit float widens exactly, and narrowing is right on both sides of every tie. */
#include "tests/reduce/samples.h"

#include <math.h>

enum { HALVES = 1 << 16, PROBES_PER_HALF = 4, PROBES = PROBES_PER_HALF * HALVES };

static const colld_type types[] = {COLLD_FLOAT16, COLLD_BFLOAT16};

static void convert(colld_type type, void *from, enum form form, void *to, size_t count) {
    struct reducer reducer;
    struct operand target = {to, form == FORM_PARTIAL ? FORM_ELEMENTS : FORM_PARTIAL};
    assert_true(reducer_for(&reducer, type, COLLD_SUM, 1));
    reduce_fold(&reducer, &(struct operand){from, form}, 1, &target, 1, count);
}

static void check_widening(colld_type type) {
    static uint16_t halves[HALVES];
    static float got[HALVES], want[HALVES];
    for (size_t i = 0; i < HALVES; i++) {
        halves[i] = i;
        number_write(COLLD_FLOAT32, &want[i], number_read(type, &halves[i]));
    }
    convert(type, halves, FORM_ELEMENTS, got, HALVES);
    assert_memory_equal(got, want, sizeof want);
}

/* The value of a half, the tie between it and the next, and the floats on both sides of that. */
static void probes_around(colld_type type, uint16_t half, float *probes) {
    long double value = number_read(type, &half);
    long double gap = number_read(type, &(uint16_t){half + 1}) - value;
    if (isinf(gap)) /* The tie at which it overflows. */
        gap = value - number_read(type, &(uint16_t){half - 1});
    probes[0] = (float)value;
    probes[1] = (float)(value + gap / 2);
    probes[2] = nextafterf(probes[1], -INFINITY);
    probes[3] = nextafterf(probes[1], INFINITY);
}

static void check_narrowing(colld_type type) {
    static float probes[2 * PROBES];
    static uint16_t got[2 * PROBES], want[2 * PROBES];
    for (size_t half = 0; half < HALVES; half++)
        probes_around(type, half, &probes[half * PROBES_PER_HALF]);
    samples_fill(COLLD_FLOAT32, &probes[PROBES], PROBES, type);
    for (size_t i = 0; i < ARRAY_LEN(probes); i++)
        number_write(type, &want[i], probes[i]);
    convert(type, probes, FORM_PARTIAL, got, ARRAY_LEN(probes));
    assert_memory_equal(got, want, sizeof want);
}

static void conversions_are_exact(void **state) {
    variant_use(*state);
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        check_widening(types[i]);
        check_narrowing(types[i]);
    }
}

static void large_f16_sum_is_correctly_rounded(void **state) {
    enum { COUNT = 1000000 };
    static uint16_t inputs[2 * COUNT], got[COUNT], want[COUNT];
    variant_use(*state);
    for (size_t i = 0; i < ARRAY_LEN(inputs); i++)
        number_write(COLLD_FLOAT16, &inputs[i], (int32_t)hash_step(i, 1) * 0x1p-31L * 65504);
    for (size_t i = 0; i < COUNT; i++)
        number_write(COLLD_FLOAT16, &want[i],
                     number_read(COLLD_FLOAT16, &inputs[i]) +
                         number_read(COLLD_FLOAT16, &inputs[COUNT + i]));

    struct reducer reducer;
    assert_true(reducer_for(&reducer, COLLD_FLOAT16, COLLD_SUM, 2));
    fold_arrays(&reducer, inputs, 2, got, COUNT);
    assert_memory_equal(got, want, sizeof want);
}

int main(void) {
    return rows_run("conversions", conversions_are_exact, variants, variant_count,
                    sizeof *variants) ||
           rows_run("sums", large_f16_sum_is_correctly_rounded, variants, variant_count,
                    sizeof *variants);
}
