/* The table of vector kernels. It is compiled once for each instruction set. */
#include "colls/reduce/vector_arithmetic.h"
#include "colls/reduce/vector_fold.h"
#include "colls/reduce/vector_half.h"

#ifndef KERNELS
#define KERNELS kernels_portable
#endif

// clang-format off

/* Defines `name_kernel`. The last arguments complete its recipe. */
#define KERNEL(name, bits, scale, ...)                                 \
    static const struct recipe name##_recipe = {(bits) / 8, __VA_ARGS__};          \
    static void name##_blocks(const struct fold *fold, size_t begin, size_t end) { \
        FOLD_BY_SHAPE(fold_blocks, &name##_recipe, fold, begin, end);              \
    }                                                                              \
    static void name##_lanes(const struct fold *fold, size_t begin, size_t end) {  \
        FOLD_BY_SHAPE(fold_lanes, &name##_recipe, fold, begin, end);               \
    }                                                                              \
    static const struct kernel name##_kernel = {                                   \
        .widening = (scale),                                                       \
        .vector.fold_blocks = name##_blocks,                                       \
        .vector.fold_lanes = name##_lanes,                                         \
        .vector.block_bytes = BLOCK_VECTORS * VECTOR_BYTES / (scale),              \
        .vector.lane_bytes = (bits) / 8,                                           \
    };

#define INTEGER_KERNEL(name, bits) KERNEL(name, bits, 1, .combine = (name))

#define INTEGER_KERNELS(bits)                   \
    INTEGER_KERNEL(u##bits##_sum, bits)         \
    INTEGER_KERNEL(u##bits##_product, bits)     \
    INTEGER_KERNEL(u##bits##_min, bits)         \
    INTEGER_KERNEL(u##bits##_max, bits)         \
    INTEGER_KERNEL(i##bits##_min, bits)         \
    INTEGER_KERNEL(i##bits##_max, bits)         \
    INTEGER_KERNEL(u##bits##_logical_and, bits) \
    INTEGER_KERNEL(u##bits##_logical_or, bits)  \
    INTEGER_KERNEL(u##bits##_logical_xor, bits)

/* `wide` is the type of a partial result, which is `scale` times as large. */
#define FLOAT_KERNELS(type, bits, wide, scale, ...)                                           \
    KERNEL(type##_sum, bits, scale, .combine = wide##_sum, __VA_ARGS__)          \
    KERNEL(type##_product, bits, scale, .combine = wide##_product, __VA_ARGS__)  \
    KERNEL(type##_min, bits, scale, .combine = wide##_min, __VA_ARGS__)          \
    KERNEL(type##_max, bits, scale, .combine = wide##_max, __VA_ARGS__)          \
    KERNEL(type##_average, bits, scale, .combine = wide##_sum, .divide = wide##_divide, \
           __VA_ARGS__)

#define HALF_KERNELS(type)                                                             \
    FLOAT_KERNELS(type, 16, f32, 2, .canonical = f32_canonical, .widen = type##_widen, \
                  .narrow = type##_narrow)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
INTEGER_KERNEL(u8_bitwise_and, 8)
INTEGER_KERNEL(u8_bitwise_or, 8)
INTEGER_KERNEL(u8_bitwise_xor, 8)
HALF_KERNELS(f16)
HALF_KERNELS(bf16)
FLOAT_KERNELS(f32, 32, f32, 1, .canonical = f32_canonical)
FLOAT_KERNELS(f64, 64, f64, 1, .canonical = f64_canonical)
KERNEL(f32_pour, 32, 1, .combine = f32_sum, .canonical = f32_canonical, .pours = true)
KERNEL(f64_pour, 64, 1, .combine = f64_sum, .canonical = f64_canonical, .pours = true)

#define ORDERING(type)                \
    [COLLD_MIN] = &type##_min_kernel, \
    [COLLD_MAX] = &type##_max_kernel

#define LOGICAL(type)                                 \
    [COLLD_LOGICAL_AND] = &type##_logical_and_kernel, \
    [COLLD_LOGICAL_OR] = &type##_logical_or_kernel,   \
    [COLLD_LOGICAL_XOR] = &type##_logical_xor_kernel

#define BITWISE                                   \
    [COLLD_BITWISE_AND] = &u8_bitwise_and_kernel, \
    [COLLD_BITWISE_OR] = &u8_bitwise_or_kernel,   \
    [COLLD_BITWISE_XOR] = &u8_bitwise_xor_kernel

#define INTEGER(sign, bits)                         \
    [COLLD_SUM] = &u##bits##_sum_kernel,            \
    [COLLD_PRODUCT] = &u##bits##_product_kernel,    \
    ORDERING(sign##bits), LOGICAL(u##bits), BITWISE

/* These treat the two parts of a complex number as two lanes. */
#define ADDITIVE(type)                       \
    [COLLD_SUM] = &type##_sum_kernel,        \
    [COLLD_AVERAGE] = &type##_average_kernel

#define REAL(type) ADDITIVE(type), ORDERING(type), [COLLD_PRODUCT] = &type##_product_kernel

kernel_table KERNELS = {
    [COLLD_BYTE]       = {BITWISE},
    [COLLD_BOOL]       = {LOGICAL(u8)},
    [COLLD_INT8]       = {INTEGER(i, 8)},
    [COLLD_INT16]      = {INTEGER(i, 16)},
    [COLLD_INT32]      = {INTEGER(i, 32)},
    [COLLD_INT64]      = {INTEGER(i, 64)},
    [COLLD_UINT8]      = {INTEGER(u, 8)},
    [COLLD_UINT16]     = {INTEGER(u, 16)},
    [COLLD_UINT32]     = {INTEGER(u, 32)},
    [COLLD_UINT64]     = {INTEGER(u, 64)},
    [COLLD_FLOAT16]    = {REAL(f16)},
    [COLLD_BFLOAT16]   = {REAL(bf16)},
    [COLLD_FLOAT32]    = {REAL(f32), [OP_POUR] = &f32_pour_kernel},
    [COLLD_FLOAT64]    = {REAL(f64), [OP_POUR] = &f64_pour_kernel},
    [COLLD_COMPLEX64]  = {ADDITIVE(f32)},
    [COLLD_COMPLEX128] = {ADDITIVE(f64)},
};

// clang-format on
