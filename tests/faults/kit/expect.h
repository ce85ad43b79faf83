/* Assertions on what an error says. A pattern is the shell's, and may match any part of the text.
 * Where the test cannot make hosts of its own, "node0", "node1", ... match any host's name. */
#pragma once

#include "tests/support/ranks.h"

#define assert_fails(call, status, ...) \
    failure_assert(__FILE__, __LINE__, call, status, __VA_ARGS__)

#define assert_says(text, ...) text_assert(__FILE__, __LINE__, text, __VA_ARGS__)

/* The pattern is a format, as for printf. */
void failure_assert(const char *file, int line, colld_status got, colld_status want,
                    const char *pattern, ...) PRINTF_LIKE(5, 6);
void text_assert(const char *file, int line, const char *text, const char *pattern, ...)
    PRINTF_LIKE(4, 5);

/* hosts_are_possible, as it was when the test began. */
bool hosts_are_named(void);
