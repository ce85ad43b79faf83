/* The statuses, element types and operations of colld. Programs include colld.h. */
#ifndef COLLD_TYPES_H
#define COLLD_TYPES_H

#include <stddef.h>

typedef enum colld_status {
    COLLD_OK = 0,
    COLLD_ERR_INVALID,   /* A bad argument. Nothing was started, and the group still works. */
    COLLD_ERR_NO_DAEMON, /* This node's daemon cannot be reached, or has stopped. */
    COLLD_ERR_REFUSED,   /* A wrong key or version, or a join that contradicts its job. */
    COLLD_ERR_PEER_LOST, /* A rank has died or left, or another node cannot be reached. */
    COLLD_ERR_MISMATCH,  /* The ranks did not all make the same call. */
    COLLD_ERR_TIMEOUT,   /* Not all ranks joined in time, or a deadline has passed. */
    COLLD_ERR_RESOURCE,  /* Memory or descriptors ran out, or a stated limit was passed. */
    COLLD_ERR_ABORTED,   /* A rank has called colld_abort or colld_shrink on the group. */
    COLLD_DECLINED,      /* See colld_identity. Nothing was started, on any rank. */
} colld_status;

typedef enum colld_type {
    COLLD_BYTE = 1,
    COLLD_BOOL,
    COLLD_INT8,
    COLLD_INT16,
    COLLD_INT32,
    COLLD_INT64,
    COLLD_UINT8,
    COLLD_UINT16,
    COLLD_UINT32,
    COLLD_UINT64,
    COLLD_FLOAT16,
    COLLD_BFLOAT16,
    COLLD_FLOAT32,
    COLLD_FLOAT64,
    COLLD_LONG_DOUBLE,
    COLLD_COMPLEX64,  /* float _Complex */
    COLLD_COMPLEX128, /* double _Complex */
    COLLD_LONG_DOUBLE_COMPLEX,
    /* For minloc and maxloc: struct { VALUE value; int32_t index; }, padded as C pads it. */
    COLLD_INT16_INDEX,
    COLLD_INT32_INDEX,
    COLLD_INT64_INDEX,
    COLLD_FLOAT32_INDEX,
    COLLD_FLOAT64_INDEX,
    COLLD_LONG_DOUBLE_INDEX,
} colld_type;

/* One of the constants below, or a value from colld_op_create. */
typedef int colld_op;
enum {
    COLLD_SUM = 1,
    COLLD_PRODUCT,
    COLLD_MIN,
    COLLD_MAX,
    COLLD_AVERAGE,
    COLLD_LOGICAL_AND,
    COLLD_LOGICAL_OR,
    COLLD_LOGICAL_XOR,
    COLLD_BITWISE_AND,
    COLLD_BITWISE_OR,
    COLLD_BITWISE_XOR,
    COLLD_MINLOC,
    COLLD_MAXLOC,
    COLLD_REPLACE = -1, /* For colld_accumulate only. */
};

/* A user's operation: right[i] = left[i] op right[i] for `count` operands, where `left` comes from
 * the lower ranks. It must be associative, may run on the library's thread, and must not call
 * colld. */
typedef void colld_reduce_fn(const void *left, void *right, size_t count, void *context);

#endif
