/* What fold.c asks of the code for one type and operation. */
#pragma once

#include "colls/reduce/reduce.h"

/* The arguments of one reduce_fold. */
struct fold {
    const struct operand *sources;
    size_t source_count;
    const struct operand *targets;
    size_t target_count;
    size_t divisor;
};

/* Folds the elements in bytes [begin, end). A wider partial result has its offsets scaled. */
typedef void fold_range_fn(const struct fold *fold, size_t begin, size_t end);

/* Either all of `vector` is set, or `scalar.combine` and `scalar.normalise` are. */
struct kernel {
    size_t widening; /* The size of a partial result over that of an element. */
    struct {
        fold_range_fn *fold_blocks; /* Whole blocks only. Its streamed stores need a fence. */
        fold_range_fn *fold_lanes;  /* Any number of lanes, more slowly. */
        size_t block_bytes;         /* Both are powers of two. */
        size_t lane_bytes;
    } vector;
    struct {
        colld_reduce_fn *combine;
        void (*normalise)(void *elements, size_t count); /* One NaN, and zeros for padding. */
        void (*divide)(void *elements, size_t count, size_t divisor); /* For an average. */
    } scalar;
};

/* A sum whose operands may pour. No call can name it. */
enum { OP_POUR = OP_END };

/* NULL where the table has no kernel for a pair. */
typedef const struct kernel *const kernel_table[TYPE_END][OP_POUR + 1];

/* The types and operations that do not fit the lanes of a vector. */
extern kernel_table kernels_scalar;

/* All the others: vector_kernels.c, once for each instruction set. */
extern kernel_table kernels_portable, kernels_avx2, kernels_avx512;
