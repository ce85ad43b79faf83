/* Finds the kernel for a call, or says why there is none. */
#include "colls/reduce/variants.h"

#include <stdio.h>

static const struct kernel *kernel_find(unsigned type, unsigned op) {
    if (type >= TYPE_END || op >= OP_END)
        return NULL;
    const struct kernel *kernel = (*fastest_kernels)[type][op];
    return kernel ? kernel : kernels_scalar[type][op];
}

static colld_status refuse_pair(colld_type type, colld_op op, struct error *error) {
    char others[ERROR_TEXT_BYTES] = "";
    int used = 0;
    for (colld_op other = COLLD_SUM; other < OP_USER; other++)
        if (kernel_find(type, other))
            used += snprintf(others + used, sizeof others - used, "%s, ", op_name(other));
    return error_set(error, COLLD_ERR_INVALID,
                     "%s is not defined for %s, which takes %sor an operation from colld_op_create",
                     op_name(op), type_name(type), others);
}

__attribute__((cold, noinline)) static colld_status refuse(const struct signature *signature,
                                                           struct error *error) {
    colld_type type = signature->type;
    colld_op op = signature->op;
    if (op == OP_USER && signature->element_bytes > MAX_OPERAND_BYTES)
        return error_set(
            error, COLLD_ERR_INVALID,
            "an operand of %u bytes is too large for a user's operation; the limit is %d",
            signature->element_bytes, MAX_OPERAND_BYTES);
    if (type_bytes(type) == 0)
        return error_set(error, COLLD_ERR_INVALID,
                         "unknown type %u; pass a colld_type such as COLLD_FLOAT32", type);
    if (op < COLLD_SUM || op >= OP_END)
        return error_set(
            error, COLLD_ERR_INVALID,
            "unknown operation %d; pass one such as COLLD_SUM, or from colld_op_create", op);
    if (op != OP_USER && !kernel_find(type, op))
        return refuse_pair(type, op, error);
    return error_set(error, COLLD_ERR_INVALID, "an element of %s has %zu bytes, not %u",
                     type_name(type), type_bytes(type), signature->element_bytes);
}

colld_status reducer_init(struct reducer *reducer, const struct signature *signature,
                          struct error *error) {
    const struct kernel *kernel = kernel_find(signature->type, signature->op);
    size_t bytes = signature->element_bytes;
    bool valid = kernel ? bytes == type_bytes(signature->type)
                        : signature->op == OP_USER && bytes > 0 && bytes <= MAX_OPERAND_BYTES;
    if (!valid)
        return refuse(signature, error);

    *reducer = (struct reducer){
        .element_bytes = bytes,
        .partial_bytes = kernel ? bytes * kernel->widening : bytes,
        .converts = (kernel && kernel->widening > 1) || signature->op == COLLD_AVERAGE,
        .divisor = 1,
        .kernel = kernel,
    };
    return COLLD_OK;
}
