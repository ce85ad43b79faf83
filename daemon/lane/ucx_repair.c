#include "daemon/lane/ucx_repair.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

#define REPLACES_UCX __attribute__((visibility("default")))

/* Sends a message that sets a connection up. */
REPLACES_UCX ucs_status_t ucp_wireup_msg_progress(uct_pending_req_t *request);
/* Gets each request that a failed endpoint had queued. */
REPLACES_UCX void ucp_ep_err_pending_purge(uct_pending_req_t *request, void *status);
REPLACES_UCX ucs_status_t ucs_socket_send_nb(int fd, const void *data, size_t *bytes);

static struct {
    __typeof__(ucp_wireup_msg_progress) *send_wireup;
    __typeof__(ucp_ep_err_pending_purge) *purge;
    __typeof__(ucs_socket_send_nb) *send;
    bool needs_repair;
} ucx;

static _Thread_local bool is_sending_wireup;

/* Only UCX knows how to free them. There is at most one for each peer that a lane loses. */
static _Atomic(uct_pending_req_t *) abandoned;

void ucx_repair_prepare(void) {
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    ucx.send_wireup = dlsym(RTLD_NEXT, "ucp_wireup_msg_progress");
    ucx.purge = dlsym(RTLD_NEXT, "ucp_ep_err_pending_purge");
    ucx.send = dlsym(RTLD_NEXT, "ucs_socket_send_nb");
    ucx.needs_repair = major == 1 && minor <= 13;
}

ucs_status_t ucp_wireup_msg_progress(uct_pending_req_t *request) {
    is_sending_wireup = ucx.needs_repair;
    ucs_status_t status = ucx.send_wireup(request);
    is_sending_wireup = false;
    return status;
}

/* UCX takes the socket for full, and meets the error again once the message is off its queue. */
ucs_status_t ucs_socket_send_nb(int fd, const void *data, size_t *bytes) {
    ucs_status_t status = ucx.send(fd, data, bytes);
    if (status == UCS_OK || !is_sending_wireup)
        return status;
    *bytes = 0;
    return UCS_ERR_NO_PROGRESS;
}

void ucp_ep_err_pending_purge(uct_pending_req_t *request, void *status) {
    if (!ucx.needs_repair || request->func != ucp_wireup_msg_progress) {
        ucx.purge(request, status);
        return;
    }
    void *older = atomic_exchange(&abandoned, request);
    memcpy(request->priv, &older, sizeof older);
}
