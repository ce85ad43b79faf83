#include "client/last_error.h"

#include "colld.h"

struct error *last_error(void) {
    static _Thread_local struct error error;
    return &error;
}

const char *colld_last_error(void) {
    return last_error()->status == COLLD_OK ? "no error" : last_error()->text;
}

colld_status colld_set_error(colld_status status, const char *text) {
    return FAIL(status, "%s", text ? text : "no reason given");
}

colld_status fail_null(const char *function, const char *argument) {
    return FAIL(COLLD_ERR_INVALID, "%s: `%s` is NULL", function, argument);
}

colld_status error_out_of_memory(struct error *error) {
    return error_set(error, COLLD_ERR_RESOURCE, "this process is out of memory");
}

colld_status fail_out_of_memory(void) {
    return error_out_of_memory(last_error());
}
