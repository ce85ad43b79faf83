#include "tests/support/user_ops.h"

#include <stdint.h>
#include <string.h>

static void long_sum(const void *left, void *right, size_t count, void *context) {
    const uint8_t *a = left;
    uint8_t *b = right;
    for (size_t operand = 0; operand < count; operand++) {
        unsigned carry = 0;
        for (size_t digit = 0; digit < (uintptr_t)context; digit++, a++, b++) {
            unsigned sum = *a + *b + carry;
            *b = (uint8_t)sum;
            carry = sum >> 8;
        }
    }
}

static void matrix_product(const void *left, void *right, size_t count, void *context) {
    for (size_t at = 0; at < count * (uintptr_t)context; at += MATRIX_BYTES) {
        const uint8_t *a = (const uint8_t *)left + at;
        uint8_t *b = (uint8_t *)right + at;
        uint8_t product[MATRIX_BYTES] = {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3],
                                         a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]};
        memcpy(b, product, sizeof product);
    }
}

colld_reduce_fn *user_op_function(colld_op op) {
    if (op == USER_LONG_SUM)
        return long_sum;
    return op == USER_MATRIX_PRODUCT ? matrix_product : NULL;
}
