/* Conversions between the 16-bit floats and float32. Narrowing rounds to nearest, ties to even, and
 * expects any NaN to be the canonical one. */
#pragma once

#include "colls/reduce/vector.h"

#if VECTOR_BYTES == 64 && defined(__AVX512BW__)
#define INTRINSIC(name) _mm512_##name
typedef __m256i native_halves;
#elif VECTOR_BYTES == 32 && defined(__AVX2__) && defined(__F16C__)
#define INTRINSIC(name) _mm256_##name
typedef __m128i native_halves;
#endif

static inline u32_lanes halves_extend(half_vector halves) {
#ifdef INTRINSIC /* GCC takes four instructions for the generic form. */
    return (u32_lanes)INTRINSIC(cvtepu16_epi32)((native_halves)halves);
#else
    return __builtin_convertvector(halves, u32_lanes);
#endif
}

/* Every lane must be below 2^16. */
static inline half_vector halves_pack(u32_lanes lanes) {
#if defined(INTRINSIC) && VECTOR_BYTES == 32
    __m256i both = (__m256i)lanes;
    return (half_vector)_mm_packus_epi32(_mm256_castsi256_si128(both),
                                         _mm256_extracti128_si256(both, 1));
#else
    return __builtin_convertvector(lanes, half_vector);
#endif
}

/* Drops `count` low bits. The carry of a tie reaches the kept bits only if they are odd. */
static inline u32_lanes shift_to_nearest_even(u32_lanes bits, unsigned count) {
    return (bits + ((1U << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

/* bfloat16 is the upper half of a float32. */
static inline vector bf16_widen(half_vector halves) {
    return (vector)(halves_extend(halves) << 16);
}

static inline half_vector bf16_narrow(vector floats) {
    return halves_pack(shift_to_nearest_even((u32_lanes)floats, 16));
}

#ifdef INTRINSIC
static inline vector f16_widen(half_vector halves) {
    return (vector)INTRINSIC(cvtph_ps)((native_halves)halves);
}

static inline half_vector f16_narrow(vector floats) {
    return (half_vector)INTRINSIC(cvtps_ph)((f32_lanes)floats, _MM_FROUND_TO_NEAREST_INT);
}
#else
enum {
    F16_SIGN = 0x8000,
    F16_SMALLEST_NORMAL = 0x0400,
    F16_INFINITY = 0x7c00,
    F16_QUIET = 0x0200,
    F16_MISSING_BITS = 13,               /* Of a float32's fraction. */
    F16_MISSING_BIAS = (127 - 15) << 23, /* As a float32's exponent field. */
    F32_INFINITY = 0x7f800000,
};

static inline vector f16_widen(half_vector halves) {
    u32_lanes bits = halves_extend(halves);
    i32_lanes magnitude = (i32_lanes)bits & (F16_SIGN - 1);
    i32_lanes subnormal = (i32_lanes)(__builtin_convertvector(magnitude, f32_lanes) * 0x1p-24F);
    i32_lanes wide = (magnitude << F16_MISSING_BITS) + F16_MISSING_BIAS;
    wide |= (magnitude >= F16_INFINITY) & F32_INFINITY;
    wide = LANES_SELECT(magnitude < F16_SMALLEST_NORMAL, subnormal, wide);
    return (vector)((u32_lanes)wide | (bits & F16_SIGN) << 16);
}

static inline half_vector f16_narrow(vector floats) {
    u32_lanes bits = (u32_lanes)floats & INT32_MAX;
    f32_lanes magnitude = (f32_lanes)bits;
    /* Floats next to 0.5 are 2^-24 apart, as subnormal halves are, so the addition rounds. */
    u32_lanes subnormal = (u32_lanes)(magnitude + 0.5F) & (2 * F16_SMALLEST_NORMAL - 1);
    u32_lanes special = F16_INFINITY | (u32_lanes)(((i32_lanes)bits > F32_INFINITY) & F16_QUIET);
    u32_lanes narrow = shift_to_nearest_even(bits - F16_MISSING_BIAS, F16_MISSING_BITS);
    narrow = LANES_SELECT(magnitude < 0x1p-14F, subnormal, narrow);
    narrow = LANES_SELECT(magnitude < 0x1p16F, narrow, special);
    return halves_pack(narrow | ((u32_lanes)floats >> 16 & F16_SIGN));
}
#endif
