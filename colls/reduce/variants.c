#include "colls/reduce/variants.h"

static bool runs_anywhere(void) {
    return true;
}

#ifdef __x86_64__
#include <cpuid.h>

static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx2(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && has_f16c();
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}
#endif

const struct variant variants[] = {
    {"portable", &kernels_portable, runs_anywhere},
#ifdef __x86_64__
    {"avx2", &kernels_avx2, has_avx2},
    {"avx512", &kernels_avx512, has_avx512},
#endif
};
const size_t variant_count = ARRAY_LEN(variants);

/* Already valid for a program that reduces in a constructor which runs before this one. */
kernel_table *fastest_kernels = &kernels_portable;

__attribute__((constructor)) static void choose_fastest_kernels(void) {
    for (size_t i = 0; i < variant_count; i++)
        if (variants[i].runs_here())
            fastest_kernels = variants[i].kernels;
}
