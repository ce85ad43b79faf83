/* A user's operation, here a product of 2x2 matrices, which is not commutative. */
#include "tests/reduce/samples.h"

struct matrix {
    uint32_t a, b, c, d;
};

static const struct row {
    const char *name;
    size_t operand_bytes;
    size_t count;
    size_t source_count;
    size_t shift;
    bool in_place; /* The second target is the last source. */
    size_t want_calls;
} rows[] = {
    {"three ranks in order", 16, 1, 3, 0, false, 2},
    {"nothing to do", 16, 0, 3, 0, false, 0},
    {"one source is copied", 48, 1000, 1, 3, false, 0},
    {"long runs", 16, 1025, 2, 0, false, 3},
    {"misaligned buffers", 48, 200, 4, 5, false, 6},
    {"in place", 32, 300, 3, 1, true, 4},
    {"the largest operand", MAX_OPERAND_BYTES, 3, 3, 7, true, 6},
};

enum { MOST_SOURCES = 4, BUFFER_BYTES = 3 * MAX_OPERAND_BYTES + CACHE_LINE };

struct calls {
    size_t operand_bytes;
    size_t made;
};

static struct matrix multiply(struct matrix x, struct matrix y) {
    return (struct matrix){x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                           x.c * y.b + x.d * y.d};
}

static void multiply_all(const void *left, void *right, size_t count, void *context) {
    struct calls *calls = context;
    const struct matrix *x = left;
    struct matrix *y = right;
    assert_int_equal(((uintptr_t)left | (uintptr_t)right) % CACHE_LINE, 0);
    for (size_t i = 0; i < count * calls->operand_bytes / sizeof *y; i++)
        y[i] = multiply(x[i], y[i]);
    calls->made++;
}

static struct reducer matrix_reducer(struct calls *calls) {
    struct signature signature = {.op = OP_USER, .element_bytes = calls->operand_bytes};
    struct reducer reducer;
    struct error error;
    assert_int_equal(reducer_init(&reducer, &signature, &error), COLLD_OK);
    reducer.user_function = multiply_all;
    reducer.user_context = calls;
    return reducer;
}

static void product_is_in_rank_order(void **state) {
    static struct matrix originals[MOST_SOURCES][BUFFER_BYTES / sizeof(struct matrix)],
        want[ARRAY_LEN(originals[0])];
    static char inputs[MOST_SOURCES][BUFFER_BYTES], outputs[2][BUFFER_BYTES];
    const struct row *row = *state;
    size_t bytes = row->count * row->operand_bytes;

    struct operand sources[MOST_SOURCES];
    for (size_t s = 0; s < row->source_count; s++) {
        samples_fill(COLLD_BYTE, originals[s], bytes, s);
        sources[s] =
            (struct operand){memcpy(inputs[s] + row->shift, originals[s], bytes), FORM_ELEMENTS};
        for (size_t i = 0; i < bytes / sizeof *want; i++)
            want[i] = s == 0 ? originals[s][i] : multiply(want[i], originals[s][i]);
    }
    struct operand targets[] = {{outputs[0] + row->shift, FORM_STREAMED},
                                {outputs[1], FORM_PARTIAL}};
    if (row->in_place)
        targets[1].data = inputs[row->source_count - 1] + row->shift;

    struct calls calls = {row->operand_bytes, 0};
    struct reducer reducer = matrix_reducer(&calls);
    reduce_fold(&reducer, sources, row->source_count, targets, ARRAY_LEN(targets), row->count);

    assert_int_equal(calls.made, row->want_calls);
    for (size_t t = 0; t < ARRAY_LEN(targets); t++)
        assert_memory_equal(targets[t].data, want, bytes);
    for (size_t s = 0; s < row->source_count - row->in_place; s++)
        assert_memory_equal(inputs[s] + row->shift, originals[s], bytes);
}

int main(void) {
    return RUN_ROWS(rows, product_is_in_rank_order) != 0;
}
