/* Copies into and out of a pipe's ring. */
#pragma once

#include "colls/reduce/reduce.h"
#include "proto/pipe.h"

static inline void stretch_write(struct stretch to, const void *from) {
    copy_cached(to.data[0], from, to.bytes[0]);
    if (to.bytes[1] > 0)
        copy_cached(to.data[1], (const uint8_t *)from + to.bytes[0], to.bytes[1]);
}

static inline void stretch_read(void *to, struct stretch from) {
    copy_cached(to, from.data[0], from.bytes[0]);
    if (from.bytes[1] > 0)
        copy_cached((uint8_t *)to + from.bytes[0], from.data[1], from.bytes[1]);
}
