/* Two operations of a user's own. Each takes the size of an operand as its context. */
#pragma once

#include "colld.h"

/* They stand where a colld_op would. */
enum {
    /* Commutative. An operand is one long integer, so a cut inside it would lose a carry. */
    USER_LONG_SUM = -1,
    /* Not commutative. An operand is a row of 2x2 matrices of bytes. */
    USER_MATRIX_PRODUCT = -2,
    MATRIX_BYTES = 4,
};

/* NULL for a built-in operation. */
colld_reduce_fn *user_op_function(colld_op op);
