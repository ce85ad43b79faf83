/* Which calls are accepted, and what is said of the others. */
#include "tests/reduce/samples.h"

#define OP(name) (1U << COLLD_##name)

enum {
    ARITHMETIC = OP(SUM) | OP(PRODUCT),
    ORDERING = OP(MIN) | OP(MAX),
    LOGICAL = OP(LOGICAL_AND) | OP(LOGICAL_OR) | OP(LOGICAL_XOR),
    BITWISE = OP(BITWISE_AND) | OP(BITWISE_OR) | OP(BITWISE_XOR),
};

static const struct class_row {
    const char *name;
    colld_type first;
    colld_type last;
    unsigned operations;
} classes[] = {
    {"bytes", COLLD_BYTE, COLLD_BYTE, BITWISE},
    {"bool", COLLD_BOOL, COLLD_BOOL, LOGICAL},
    {"integers", COLLD_INT8, COLLD_UINT64, ARITHMETIC | ORDERING | LOGICAL | BITWISE},
    {"floats", COLLD_FLOAT16, COLLD_LONG_DOUBLE, ARITHMETIC | ORDERING | OP(AVERAGE)},
    {"complex numbers", COLLD_COMPLEX64, COLLD_LONG_DOUBLE_COMPLEX, ARITHMETIC | OP(AVERAGE)},
    {"pairs", COLLD_INT16_INDEX, COLLD_LONG_DOUBLE_INDEX, OP(MINLOC) | OP(MAXLOC)},
};

static void class_takes_its_operations(void **state) {
    const struct class_row *row = *state;
    for (colld_type type = row->first; type <= row->last; type++) {
        unsigned accepted = 0;
        for (colld_op op = 0; op <= OP_END; op++)
            accepted |= (unsigned)reducer_for(&(struct reducer){0}, type, op, 1) << op;
        assert_int_equal(accepted, row->operations | 1U << OP_USER);
    }
}

static const struct refusal_row {
    const char *name;
    unsigned type;
    unsigned op;
    uint32_t element_bytes;
    const char *want;
} refusals[] = {
    {"a pair that makes no sense", COLLD_COMPLEX64, COLLD_MIN, 8,
     "min is not defined for complex64, which takes sum, product, average, or an operation from "
     "colld_op_create"},
    {"type 0", 0, COLLD_SUM, 0, "unknown type 0; pass a colld_type such as COLLD_FLOAT32"},
    {"a type past the last", 255, COLLD_SUM, 4,
     "unknown type 255; pass a colld_type such as COLLD_FLOAT32"},
    {"an operation past the last", COLLD_INT8, 255, 1,
     "unknown operation 255; pass one such as COLLD_SUM, or from colld_op_create"},
    {"a size that is not the type's", COLLD_INT32, COLLD_SUM, 8,
     "an element of int32 has 4 bytes, not 8"},
    {"an empty operand", COLLD_INT32, OP_USER, 0, "an element of int32 has 4 bytes, not 0"},
    {"too large an operand", COLLD_BYTE, OP_USER, MAX_OPERAND_BYTES + 1,
     "an operand of 65537 bytes is too large for a user's operation; the limit is 65536"},
};

static void refusal_names_the_cause(void **state) {
    const struct refusal_row *row = *state;
    struct signature signature = {
        .type = row->type, .op = row->op, .element_bytes = row->element_bytes};
    struct reducer reducer;
    struct error error;
    assert_int_equal(reducer_init(&reducer, &signature, &error), COLLD_ERR_INVALID);
    assert_string_equal(error.text, row->want);
}

int main(void) {
    return RUN_ROWS(classes, class_takes_its_operations) ||
           RUN_ROWS(refusals, refusal_names_the_cause);
}
