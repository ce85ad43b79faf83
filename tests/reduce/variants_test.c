/* Every variant gives the portable one's bits, at every length and alignment, and touches nothing
 * beyond its targets. */
#include "tests/reduce/samples.h"

extern kernel_table kernels_wide;

enum {
    MOST_OPERANDS = 3,
    ALIGNMENTS = CACHE_LINE,
    MOST_BYTES = 3 * 4 * 64 + ALIGNMENTS, /* Three of the widest blocks, after the longest head. */
    GUARD_BYTES = 64,
    BUFFER_BYTES = 2 * MOST_BYTES + 2 * GUARD_BYTES + ALIGNMENTS,
    UNTOUCHED = 0xa5,
};

static const struct shape {
    size_t source_count;
    enum form sources[MOST_OPERANDS];
    size_t target_count;
    enum form targets[MOST_OPERANDS];
} shapes[] = {
    {1, {FORM_ELEMENTS}, 1, {FORM_ELEMENTS}},
    {2, {FORM_ELEMENTS, FORM_ELEMENTS}, 1, {FORM_STREAMED}},
    {3,
     {FORM_ELEMENTS, FORM_PARTIAL, FORM_ELEMENTS},
     3,
     {FORM_PARTIAL, FORM_STREAMED, FORM_ELEMENTS}},
};

typedef uint8_t buffers[MOST_OPERANDS][BUFFER_BYTES];
static _Alignas(CACHE_LINE) buffers inputs, wanted, moved_inputs, outputs, untouched;

static size_t form_bytes(const struct reducer *reducer, enum form form) {
    return form == FORM_PARTIAL ? reducer->partial_bytes : reducer->element_bytes;
}

struct operands {
    struct operand at[MOST_OPERANDS];
};

/* Odd multiples of `shift` give each operand every alignment, but not the others'. */
static struct operands operands_place(buffers memory, const enum form *forms, size_t shift) {
    struct operands operands;
    for (size_t i = 0; i < MOST_OPERANDS; i++)
        operands.at[i] =
            (struct operand){&memory[i][GUARD_BYTES + shift * (2 * i + 1) % ALIGNMENTS], forms[i]};
    return operands;
}

static bool target_is_right(const uint8_t *target, const uint8_t *want, size_t bytes) {
    return memcmp(target, want, bytes) == 0 &&
           memcmp(target - GUARD_BYTES, untouched, GUARD_BYTES) == 0 &&
           memcmp(target + bytes, untouched, GUARD_BYTES) == 0;
}

static void check_lengths(const struct reducer *reducer, const struct shape *shape, size_t shift,
                          const char *type, const char *op) {
    struct operands sources = operands_place(moved_inputs, shape->sources, shift * 7);
    struct operands targets = operands_place(outputs, shape->targets, shift);
    for (size_t s = 0; s < shape->source_count; s++)
        memcpy(sources.at[s].data, &inputs[s][GUARD_BYTES], 2 * MOST_BYTES);
    memset(outputs, UNTOUCHED, sizeof outputs);

    for (size_t count = 0; count <= MOST_BYTES / reducer->element_bytes; count++) {
        reduce_fold(reducer, sources.at, shape->source_count, targets.at, shape->target_count,
                    count);
        for (size_t t = 0; t < shape->target_count; t++) {
            size_t bytes = count * form_bytes(reducer, targets.at[t].form);
            if (!target_is_right(targets.at[t].data, &wanted[t][GUARD_BYTES], bytes))
                fail_msg(
                    "%s %s of %zu sources: target %zu is wrong with %zu elements, shifted by %zu",
                    type, op, shape->source_count, t, count, shift);
            memset(targets.at[t].data, UNTOUCHED, bytes);
        }
    }
}

static void check_shape(const struct variant *variant, colld_type type, colld_op op,
                        const struct shape *shape) {
    struct reducer portable, reducer;
    fastest_kernels = &kernels_portable;
    assert_true(reducer_for(&portable, type, op, 7));
    variant_use(variant);
    assert_true(reducer_for(&reducer, type, op, 7));

    size_t count = MOST_BYTES / reducer.element_bytes;
    struct operands sources = operands_place(inputs, shape->sources, 0);
    struct operands targets = operands_place(wanted, shape->targets, 0);
    for (size_t s = 0; s < shape->source_count; s++)
        samples_fill(shape->sources[s] == FORM_PARTIAL ? partial_type(type) : type,
                     sources.at[s].data, count, s);
    reduce_fold(&portable, sources.at, shape->source_count, targets.at, shape->target_count, count);

    for (size_t shift = 0; shift < ALIGNMENTS; shift++)
        check_lengths(&reducer, shape, shift, type_name(type), op_name(op));
}

/* Types share kernels, and the model's test covers which type has which. */
static bool is_first_use(colld_type type, colld_op op) {
    for (colld_type earlier = 0; earlier < type; earlier++)
        if (kernels_portable[earlier][op] == kernels_portable[type][op])
            return false;
    return true;
}

static void variant_equals_portable(void **state) {
    for (colld_type type = COLLD_BYTE; type < (colld_type)TYPE_END; type++)
        for (colld_op op = COLLD_SUM; op < OP_USER; op++)
            for (size_t i = 0; i < ARRAY_LEN(shapes) && is_first_use(type, op); i++)
                check_shape(*state, type, op, &shapes[i]);
}

static void streaming_copy_is_exact(void **state) {
    variant_use(*state);
    samples_fill(COLLD_BYTE, inputs, sizeof inputs, 1);
    for (size_t shift = 0; shift < ALIGNMENTS; shift++) {
        uint8_t *to = &outputs[0][GUARD_BYTES + shift];
        for (size_t bytes = 0; bytes <= MOST_BYTES; bytes++) {
            const uint8_t *from = &inputs[0][bytes % ALIGNMENTS];
            memset(outputs[0], UNTOUCHED, BUFFER_BYTES);
            copy_bulk((struct operand){to, FORM_STREAMED}, from, bytes);
            assert_true(target_is_right(to, from, bytes));
        }
    }
}

int main(void) {
    struct variant rows[8] = {
        {"avx512's width in baseline instructions", &kernels_wide, variants[0].runs_here}};
    memcpy(&rows[1], variants, variant_count * sizeof *rows);
    memset(untouched, UNTOUCHED, sizeof untouched);
    return rows_run("folds", variant_equals_portable, rows, variant_count + 1, sizeof *rows) ||
           rows_run("copies", streaming_copy_is_exact, rows, variant_count + 1, sizeof *rows);
}
