/* The public send and receive. They check their arguments, and describe an errand. */
#include "client/last_error.h"
#include "client/request.h"

static colld_status check(const char *function, const struct group *group, const void *data,
                          size_t count, colld_type type, struct errand *errand) {
    struct error why;
    bool may_be_any = errand->call == CALL_RECV;
    if (order_measure(data, count, type, &errand->bytes, &why) != COLLD_OK)
        return FAIL(why.status, "%s on rank %u: %s", function, group->rank, why.text);
    if (errand->peer >= group->size && !(may_be_any && errand->peer == NO_PEER))
        return FAIL(COLLD_ERR_INVALID, "%s on rank %u: %d is not one of the ranks 0 to %u",
                    function, group->rank, (int)errand->peer, group->size - 1);
    if ((int)errand->tag < 0 && !(may_be_any && errand->tag == ANY_TAG))
        return FAIL(COLLD_ERR_INVALID, "%s on rank %u: the tag %d is negative", function,
                    group->rank, (int)errand->tag);
    return COLLD_OK;
}

static colld_status submit(const char *function, colld_group *group, size_t count, colld_type type,
                           struct errand *errand, colld_request **request) {
    if (request)
        *request = NULL;
    if (!group || (group->persistent && !request))
        return fail_null(function, group ? "request" : "group");
    errand->element_bytes = type_bytes(type);
    colld_status status = check(function, group->group, errand->data, count, type, errand);
    return status == COLLD_OK ? request_submit_errand(group, errand, request) : status;
}

colld_status colld_send(colld_group *group, const void *in, size_t count, colld_type type,
                        int target, int tag, colld_request **request) {
    struct errand errand = {CALL_SEND, (uint32_t)target, (uint32_t)tag, .data = (uint8_t *)in};
    return submit(__func__, group, count, type, &errand, request);
}

colld_status colld_recv(colld_group *group, void *out, size_t count, colld_type type, int source,
                        int tag, colld_envelope *envelope, colld_request **request) {
    struct errand errand = {CALL_RECV, (uint32_t)source, (uint32_t)tag, out, .envelope = envelope};
    return submit(__func__, group, count, type, &errand, request);
}
