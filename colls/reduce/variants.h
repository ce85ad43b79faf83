/* The instruction sets that the vector kernels are compiled for. */
#pragma once

#include "colls/reduce/kernel.h"

struct variant {
    const char *name;
    kernel_table *kernels;
    bool (*runs_here)(void);
};

/* From the portable one to the fastest. */
extern const struct variant variants[];
extern const size_t variant_count;

/* Those of the fastest variant that this processor runs. */
extern kernel_table *fastest_kernels;
