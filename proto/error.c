#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

colld_status error_set(struct error *error, colld_status status, const char *format, ...) {
    struct error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    text_make_printable(fresh.text, sizeof fresh.text);
    *error = fresh;
    return status;
}

/* The length of the printable character at `text`, or 0. A library cannot use mbrtowc for this,
 * because the locale is the application's. */
static size_t printable_length(const unsigned char *text) {
    static const uint32_t smallest[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= smallest[1] && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;

    size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void text_make_printable(char *text, size_t capacity) {
    text[capacity - 1] = '\0';
    while (*text) {
        size_t length = printable_length((const unsigned char *)text);
        if (length == 0)
            *text = '?';
        text += MAX(length, 1);
    }
}
