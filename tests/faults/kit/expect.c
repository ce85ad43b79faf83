#include "tests/faults/kit/expect.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

bool hosts_are_named(void) {
    static int answer = -1;
    if (answer < 0)
        answer = hosts_are_possible();
    return answer;
}

static void blur_hosts(char *pattern) {
    size_t length = strlen("node");
    for (char *at = pattern; (at = strstr(at, "node")); at += length)
        if (isdigit((unsigned char)at[length]) || at[length] == '?')
            memset(at, '*', length + 1);
}

PRINTF_LIKE(2, 0) static bool matches(const char *text, const char *format, va_list arguments) {
    char inner[512];
    char pattern[sizeof inner + 2];
    vsnprintf(inner, sizeof inner, format, arguments);
    snprintf(pattern, sizeof pattern, "*%s*", inner);
    if (!hosts_are_named())
        blur_hosts(pattern);
    if (fnmatch(pattern, text, 0) == 0)
        return true;
    print_error("Wanted \"%s\", and got \"%s\"\n", inner, text);
    return false;
}

void failure_assert(const char *file, int line, colld_status got, colld_status want,
                    const char *pattern, ...) {
    status_assert(got, want, "", file, line);
    va_list arguments;
    va_start(arguments, pattern);
    bool matched = matches(colld_last_error(), pattern, arguments);
    va_end(arguments);
    if (!matched)
        _fail(file, line);
}

void text_assert(const char *file, int line, const char *text, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    bool matched = matches(text, pattern, arguments);
    va_end(arguments);
    if (!matched)
        _fail(file, line);
}
