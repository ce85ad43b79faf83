/* The public send and receive. They check their arguments, and describe a pair call. */
#include "client/last_error.h"
#include "client/request.h"

static colld_status check(const char *function, const struct group *group, const void *data,
                          size_t count, colld_type type, struct pair_call *pair) {
    struct error why;
    bool may_be_any = pair->call == CALL_RECV;
    if (order_measure(data, count, type, &pair->bytes, &why) != COLLD_OK)
        return FAIL(why.status, "%s on rank %u: %s", function, group->rank, why.text);
    if (pair->peer >= group->size && !(may_be_any && pair->peer == NO_PEER))
        return FAIL(COLLD_ERR_INVALID, "%s on rank %u: %d is not one of the ranks 0 to %u",
                    function, group->rank, (int)pair->peer, group->size - 1);
    if ((int)pair->tag < 0 && !(may_be_any && pair->tag == ANY_TAG))
        return FAIL(COLLD_ERR_INVALID, "%s on rank %u: the tag %d is negative", function,
                    group->rank, (int)pair->tag);
    return COLLD_OK;
}

static colld_status pour(const char *function, const struct group *group, colld_type type,
                         struct pair_call *pair) {
    struct error why;
    unsigned flag = order_pour_flag(type, &why);
    if (!flag)
        return FAIL(why.status, "%s on rank %u: %s", function, group->rank, why.text);
    pair->form = pair->call == CALL_SEND ? FORM_TAKEN : entry_output_form(flag);
    return COLLD_OK;
}

static colld_status submit(const char *function, colld_group *group, size_t count, colld_type type,
                           struct pair_call *pair, colld_request **request) {
    if (request)
        *request = NULL;
    if (!group || ((group->manners & MANNER_PERSISTENT) && !request))
        return fail_null(function, group ? "request" : "group");
    pair->element_bytes = type_bytes(type);
    colld_status status = check(function, group->group, pair->data, count, type, pair);
    if (status == COLLD_OK && (group->manners & MANNER_POURING))
        status = pour(function, group->group, type, pair);
    return status == COLLD_OK ? request_submit_pair_call(group, pair, request) : status;
}

colld_status colld_send(colld_group *group, const void *in, size_t count, colld_type type,
                        int target, int tag, colld_request **request) {
    struct pair_call pair = {CALL_SEND, (uint32_t)target, (uint32_t)tag, .data = (uint8_t *)in};
    return submit(__func__, group, count, type, &pair, request);
}

colld_status colld_recv(colld_group *group, void *out, size_t count, colld_type type, int source,
                        int tag, colld_envelope *envelope, colld_request **request) {
    struct pair_call pair = {CALL_RECV, (uint32_t)source, (uint32_t)tag, out, .envelope = envelope};
    return submit(__func__, group, count, type, &pair, request);
}
