#include "client/adjoint/request.h"

#include "client/adjoint/elements.h"
#include "client/adjoint/errors.h"

#include <stdlib.h>

colld_status request_check_call(const char *function, const colld_ad *ad, colld_type type,
                                colld_record **record, colld_ad_request **request) {
    if (record)
        *record = NULL;
    if (request)
        *request = NULL;
    colld_status status = session_check(ad, function);
    return status == COLLD_OK ? elements_check_type(function, type) : status;
}

colld_status request_prepare(colld_ad *ad, colld_ad_request **request, colld_request ***plain) {
    *plain = NULL;
    if (!request)
        return COLLD_OK;
    *request = malloc(sizeof **request);
    if (!*request)
        return ad_out_of_memory();
    **request = (colld_ad_request){.ad = session_hold(ad)};
    *plain = &(*request)->plain;
    return COLLD_OK;
}

static void destroy(colld_ad_request *request) {
    session_release(request->ad);
    free(request);
}

colld_status request_started(colld_ad *ad, colld_ad_request **request, colld_status status) {
    if (status != COLLD_OK && request) {
        destroy(*request);
        *request = NULL;
    }
    return session_require_if_started(ad, status);
}

colld_status colld_ad_wait(colld_ad_request *request) {
    if (!request)
        return COLLD_OK;
    colld_ad *ad = request->ad;
    watch_begin(&ad->watch, AWAITS_OTHER);
    colld_status status = colld_wait(request->plain);
    watch_end(&ad->watch);
    if (ad->group)
        status = session_require(ad, status);
    if (request->on_complete)
        status = request->on_complete(request, status);
    destroy(request);
    return status;
}

colld_status colld_ad_wait_all(colld_ad_request **requests, size_t count) {
    if (!requests && count > 0)
        return ad_null(__func__, "requests");
    struct first_error first;
    first.status = COLLD_OK;
    for (size_t i = 0; i < count; i++) {
        first_error_note(&first, colld_ad_wait(requests[i]));
        requests[i] = NULL;
    }
    return first_error_report(&first);
}
