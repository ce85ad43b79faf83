#include "daemon/base/log.h"

#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_quiet;

void log_set_quiet(bool quiet) {
    is_quiet = quiet;
}

PRINTF_LIKE(2, 0) static void log_line(const char *level, const char *format, va_list arguments) {
    char text[2 * ERROR_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    text_make_printable(text, sizeof text);
    fprintf(stderr, "colld: %s%s\n", level, text);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!is_quiet)
        log_line("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line("warning: ", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line("error: ", format, arguments);
    va_end(arguments);
}
