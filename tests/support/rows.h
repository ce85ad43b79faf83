/* cmocka, and a way to run a table of named rows with it. */
#pragma once

#include "proto/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Runs `test` once for each row, which is its `*state`. Returns the number of failures. */
#define RUN_ROWS(rows, test) rows_run(#test, test, rows, ARRAY_LEN(rows), sizeof((rows)[0]))

/* A row begins with its name. `teardown` follows each, also one that fails. */
static inline int rows_run_then(const char *group, CMUnitTestFunction test, const void *rows,
                                size_t count, size_t row_bytes, CMFixtureFunction teardown) {
    struct CMUnitTest *tests = calloc(count, sizeof *tests);
    for (size_t i = 0; i < count; i++) {
        void *row = (char *)rows + i * row_bytes;
        tests[i] = (struct CMUnitTest){*(const char **)row, test, NULL, teardown, row};
    }
    int failures = _cmocka_run_group_tests(group, tests, count, NULL, NULL);
    free(tests);
    return failures;
}

static inline int rows_run(const char *group, CMUnitTestFunction test, const void *rows,
                           size_t count, size_t row_bytes) {
    return rows_run_then(group, test, rows, count, row_bytes, NULL);
}
