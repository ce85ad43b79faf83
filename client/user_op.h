/* The operations that the user has made with colld_op_create. */
#pragma once

#include "colld_types.h"
#include "proto/base.h"

enum { FIRST_USER_OP = 1024 };

struct user_op {
    colld_reduce_fn *function;
    void *context;
    size_t operand_bytes;
    bool commutative;
};

/* Returns false if there is no such operation. */
bool user_op_get(colld_op op, struct user_op *found);
