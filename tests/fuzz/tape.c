#include "tests/fuzz/tape.h"

#include <string.h>

enum { MAX_STEPS = 96 };

size_t tape_read(struct tape *tape, void *to, size_t bytes) {
    bytes = MIN(bytes, tape->bytes);
    memcpy(to, tape->data, bytes);
    tape->data += bytes;
    tape->bytes -= bytes;
    return bytes;
}

uint8_t tape_byte(struct tape *tape) {
    uint8_t byte = 0;
    tape_read(tape, &byte, sizeof byte);
    return byte;
}

uint32_t tape_below(struct tape *tape, size_t limit) {
    return tape_byte(tape) % limit;
}

uint64_t tape_number(struct tape *tape) {
    uint8_t kind = tape_byte(tape);
    uint64_t number = 0;
    if (kind < 176)
        return kind < 80 ? 0 : kind % 16;
    if (kind < 240)
        return (UINT64_C(1) << (kind - 176)) + tape_below(tape, 4) - 2;
    tape_read(tape, &number, kind < 248 ? sizeof(uint16_t) : sizeof number);
    return number;
}

/* Spends a second byte only where one cannot say it. */
static size_t pick_index(struct tape *tape, size_t count) {
    uint16_t index = 0;
    tape_read(tape, &index, count > 256 ? 2 : 1);
    return index % count;
}

void tape_scribble(struct tape *tape, void *memory, size_t bytes) {
    static const size_t widths[] = {8, 4, 1};
    size_t width = widths[tape_below(tape, ARRAY_LEN(widths))];
    if (bytes < width)
        return;
    size_t offset = pick_index(tape, bytes / width) * width;
    uint64_t number = tape_number(tape);
    memcpy((uint8_t *)memory + offset, &number, width);
}

size_t tape_damage(struct tape *tape, void *message, size_t bytes, size_t capacity) {
    for (uint8_t kind; (kind = tape_byte(tape)) >= 232;) {
        if (kind < 250)
            tape_scribble(tape, message, bytes);
        else if (kind < 253)
            bytes = pick_index(tape, capacity + 1);
        else
            memset(message, 'x', pick_index(tape, bytes + 1));
    }
    return bytes;
}

void tape_play(struct tape *tape, tape_step *const *steps, size_t count) {
    for (int taken = 0; taken < MAX_STEPS && tape->bytes > 0; taken++)
        steps[tape_below(tape, count)](tape);
}
