/* A recorded call that is under way. Blocking calls have none. */
#pragma once

#include "client/adjoint/tape.h"

struct colld_ad_request {
    colld_ad *ad;
    colld_request *plain;

    /* Only a receive has these. It is given the status, and returns it. */
    colld_status (*on_complete)(colld_ad_request *request, colld_status status);
    struct delivery delivery;
    colld_envelope envelope;
    colld_envelope *users_envelope;
};

/* The first step of a recorded call: clears its results, and checks the session and the type. */
colld_status request_check_call(const char *function, const colld_ad *ad, colld_type type,
                                colld_record **record, colld_ad_request **request);

/* Makes the request that a call has asked for. `plain` becomes the plain call's last argument. */
colld_status request_prepare(colld_ad *ad, colld_ad_request **request, colld_request ***plain);

/* Takes the status of the plain call, frees the request if that failed, and returns the status. */
colld_status request_started(colld_ad *ad, colld_ad_request **request, colld_status status);
