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

/* Adds it to a target that pours. The ring's end may fall inside an element. */
static inline void stretch_pour(struct operand to, struct stretch from) {
    uint8_t word[sizeof(double)];
    size_t whole = from.bytes[1] > 0 ? from.bytes[0] - from.bytes[0] % sizeof word : from.bytes[0];
    pour_bulk(to, (struct operand){from.data[0], FORM_ELEMENTS}, whole);
    if (from.bytes[1] == 0)
        return;
    size_t before = from.bytes[0] - whole, after = MIN(sizeof word - before, from.bytes[1]);
    stretch_read(word, (struct stretch){{from.data[0] + whole, from.data[1]}, {before, after}});
    to.data = (uint8_t *)to.data + whole;
    pour_bulk(to, (struct operand){word, FORM_ELEMENTS}, before + after);
    to.data = (uint8_t *)to.data + before + after;
    pour_bulk(to, (struct operand){from.data[1] + after, FORM_ELEMENTS}, from.bytes[1] - after);
}
