#include "client/adjoint/errors.h"

#include <stdarg.h>
#include <stdio.h>

colld_status ad_error(colld_status status, const char *format, ...) {
    char text[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return colld_set_error(status, text);
}

void first_error_note(struct first_error *first, colld_status status) {
    if (status == COLLD_OK || first->status != COLLD_OK)
        return;
    first->status = status;
    snprintf(first->text, sizeof first->text, "%s", colld_last_error());
}

colld_status first_error_report(const struct first_error *first) {
    return first->status == COLLD_OK ? COLLD_OK : colld_set_error(first->status, first->text);
}
