/* They set the thread's last error, and return its status. */
#pragma once

#include "colld.h"

enum { ERROR_BYTES = 512 };

colld_status ad_error(colld_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline colld_status ad_null(const char *function, const char *argument) {
    ad_error(COLLD_ERR_INVALID, "%s: `%s` is NULL", function, argument);
    return COLLD_ERR_INVALID;
}

static inline colld_status ad_out_of_memory(void) {
    ad_error(COLLD_ERR_RESOURCE, "this process has no memory left for derivatives");
    return COLLD_ERR_RESOURCE;
}

/* Keeps the first of several failures, whose text later calls would overwrite. */
struct first_error {
    colld_status status;
    char text[ERROR_BYTES];
};

void first_error_note(struct first_error *first, colld_status status);
colld_status first_error_report(const struct first_error *first);
