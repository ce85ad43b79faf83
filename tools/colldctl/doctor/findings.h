/* What the doctor has found. Each is printed as it comes, unless JSON is wanted. */
#pragma once

#include "proto/base.h"

#include <jansson.h>

enum severity { FINDING_OK, FINDING_WARNING, FINDING_PROBLEM, SEVERITIES };

struct findings {
    json_t *list; /* NULL for text. */
    int counts[SEVERITIES];
};

/* `check` is one word, and `fix` says what to do. */
void found_good(struct findings *findings, const char *check, const char *format, ...)
    PRINTF_LIKE(3, 4);
void found_bad(struct findings *findings, enum severity severity, const char *check,
               const char *fix, const char *format, ...) PRINTF_LIKE(5, 6);

/* Prints the JSON or the last line, and returns the exit status. */
int findings_conclude(struct findings *findings);
