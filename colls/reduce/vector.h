/* One vector register of the instruction set being compiled for, and its way to and from memory. */
#pragma once

#include "proto/base.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifndef VECTOR_BYTES
#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#endif

/* For functions whose sizes and function pointers must become constants in their callers. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

/* Casts between these keep the bits and cost nothing. */
typedef uint8_t vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t u8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t i8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t i16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t i64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64_lanes __attribute__((vector_size(VECTOR_BYTES)));

/* As many 16-bit values as f32_lanes has lanes. */
typedef uint16_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef uint64_t half_vector_words __attribute__((vector_size(VECTOR_BYTES / 2)));

/* `mask` is the result of a comparison: all ones in the lanes that take `yes`. */
#define LANES_SELECT(mask, yes, no) ((no) ^ (((no) ^ (yes)) & (__typeof__(no))(mask)))

enum { WORD_BYTES = sizeof(uint64_t) };

/* Streamed stores go past the cache. They are made 16 bytes at a time, which is all the alignment
 * that malloc gives and is already faster than memory. */
enum { STREAM_BYTES = 16 };
typedef long long stream_piece __attribute__((vector_size(STREAM_BYTES)));

#ifdef __x86_64__
static inline void piece_stream(char *to, stream_piece piece) {
    _mm_stream_si128((__m128i *)to, piece);
}

static inline void word_stream(char *to, uint64_t word) {
    _mm_stream_si64((long long *)to, (long long)word);
}

static inline void stream_fence(void) {
    _mm_sfence();
}
#else
/* Arm cores notice runs of whole lines being written, and stop caching them. */
static inline void piece_stream(char *to, stream_piece piece) {
    memcpy(to, &piece, sizeof piece);
}

static inline void word_stream(char *to, uint64_t word) {
    memcpy(to, &word, sizeof word);
}

static inline void stream_fence(void) {
}
#endif

/* Defines `type_load`, `type_store` and `type_stream`. `bytes` is the size of the type, or at most
 * a word, and a load leaves the other lanes zero. Values go by way of words and pieces because a
 * memcpy of part of a register would take it through the stack. */
#define MEMORY_ACCESS(type, words)                                      \
    SPECIALISED type type##_load(const char *from, size_t bytes) {      \
        if (bytes <= WORD_BYTES) {                                      \
            uint64_t word = 0;                                          \
            memcpy(&word, from, bytes);                                 \
            return (type)(words){word};                                 \
        }                                                               \
        type value;                                                     \
        memcpy(&value, from, sizeof value);                             \
        return value;                                                   \
    }                                                                   \
                                                                        \
    SPECIALISED void type##_store(char *to, type value, size_t bytes) { \
        uint64_t word = ((words)value)[0];                              \
        if (bytes <= WORD_BYTES)                                        \
            memcpy(to, &word, bytes);                                   \
        else                                                            \
            memcpy(to, &value, sizeof value);                           \
    }                                                                   \
                                                                        \
    SPECIALISED void type##_stream(char *to, type value) {              \
        union {                                                         \
            type whole;                                                 \
            stream_piece pieces[VECTOR_BYTES / STREAM_BYTES];           \
        } parts = {value};                                              \
        if (sizeof value == WORD_BYTES)                                 \
            word_stream(to, ((words)value)[0]);                         \
        UNROLLED                                                        \
        for (size_t i = 0; (i + 1) * STREAM_BYTES <= sizeof value; i++) \
            piece_stream(to + i * STREAM_BYTES, parts.pieces[i]);       \
    }

MEMORY_ACCESS(vector, u64_lanes)
MEMORY_ACCESS(half_vector, half_vector_words)
