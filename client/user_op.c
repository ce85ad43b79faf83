#include "client/user_op.h"

#include "client/last_error.h"
#include "colld.h"

#include <pthread.h>

enum { MAX_USER_OPS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct user_op ops[MAX_USER_OPS];

static struct user_op *find(colld_op op) {
    if (op < FIRST_USER_OP || op - FIRST_USER_OP >= MAX_USER_OPS)
        return NULL;
    return ops[op - FIRST_USER_OP].function ? &ops[op - FIRST_USER_OP] : NULL;
}

bool user_op_get(colld_op op, struct user_op *found) {
    pthread_mutex_lock(&lock);
    const struct user_op *entry = find(op);
    if (entry)
        *found = *entry;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

colld_status colld_op_create(colld_reduce_fn *function, void *context, size_t operand_bytes,
                             bool commutative, colld_op *op) {
    if (!function || !op)
        return fail_null(__func__, function ? "op" : "function");
    if (operand_bytes > MAX_OPERAND_BYTES)
        return FAIL(COLLD_ERR_RESOURCE, "an operand of %zu bytes exceeds the limit of %d",
                    operand_bytes, MAX_OPERAND_BYTES);

    pthread_mutex_lock(&lock);
    int index = 0;
    while (index < MAX_USER_OPS && ops[index].function)
        index++;
    if (index < MAX_USER_OPS)
        ops[index] = (struct user_op){function, context, operand_bytes, commutative};
    pthread_mutex_unlock(&lock);
    if (index == MAX_USER_OPS)
        return FAIL(COLLD_ERR_RESOURCE, "a process can have %d operations; free some", index);
    *op = FIRST_USER_OP + index;
    return COLLD_OK;
}

colld_status colld_op_free(colld_op op) {
    pthread_mutex_lock(&lock);
    struct user_op *entry = find(op);
    if (entry)
        entry->function = NULL;
    pthread_mutex_unlock(&lock);
    if (!entry)
        return FAIL(COLLD_ERR_INVALID, "operation %d is not from colld_op_create, or is freed", op);
    return COLLD_OK;
}
