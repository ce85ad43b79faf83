#include "daemon/lane/ucx_repair.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

#define REPLACES_UCX __attribute__((visibility("default")))

REPLACES_UCX ucs_status_t ucs_socket_connect(int fd, const struct sockaddr *to);
REPLACES_UCX ucs_status_t ucs_socket_send(int fd, const void *data, size_t bytes);
REPLACES_UCX ucs_status_t ucs_socket_send_nb(int fd, const void *data, size_t *bytes);
REPLACES_UCX ucs_status_t ucs_socket_sendv_nb(int fd, struct iovec *list, size_t count,
                                              size_t *bytes);
/* Gets each request that a failed endpoint had queued. */
REPLACES_UCX void ucp_ep_err_pending_purge(uct_pending_req_t *request, void *status);

static struct {
    __typeof__(ucs_socket_connect) *connect;
    __typeof__(ucs_socket_send) *send_all;
    __typeof__(ucs_socket_send_nb) *send;
    __typeof__(ucs_socket_sendv_nb) *send_list;
    __typeof__(ucp_ep_err_pending_purge) *purge;
    uct_pending_callback_t unpurgeable; /* What a request that UCX cannot purge would call. */
} ucx;

/* Only UCX knows how to free them. There is at most one for each peer that a lane loses. */
static _Atomic(uct_pending_req_t *) abandoned;

void ucx_repair_prepare(void) {
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    ucx.connect = dlsym(RTLD_NEXT, "ucs_socket_connect");
    ucx.send_all = dlsym(RTLD_NEXT, "ucs_socket_send");
    ucx.send = dlsym(RTLD_NEXT, "ucs_socket_send_nb");
    ucx.send_list = dlsym(RTLD_NEXT, "ucs_socket_sendv_nb");
    ucx.purge = dlsym(RTLD_NEXT, "ucp_ep_err_pending_purge");
    if (major == 1 && minor <= 13)
        ucx.unpurgeable = dlsym(RTLD_NEXT, "ucp_wireup_msg_progress");
}

ucs_status_t ucs_socket_connect(int fd, const struct sockaddr *to) {
    ucs_status_t status = ucx.connect(fd, to);
    return status == UCS_ERR_UNREACHABLE ? UCS_INPROGRESS : status;
}

/* Returns `disguise` for a failure, having made sure that the next receive fails. */
static ucs_status_t defer_failure(int fd, ucs_status_t status, ucs_status_t disguise) {
    if (status == UCS_OK || status == UCS_ERR_NO_PROGRESS || fd < 0)
        return status;
    shutdown(fd, SHUT_RDWR);
    return disguise;
}

ucs_status_t ucs_socket_send(int fd, const void *data, size_t bytes) {
    return defer_failure(fd, ucx.send_all(fd, data, bytes), UCS_OK);
}

ucs_status_t ucs_socket_send_nb(int fd, const void *data, size_t *bytes) {
    return defer_failure(fd, ucx.send(fd, data, bytes), UCS_ERR_NO_PROGRESS);
}

ucs_status_t ucs_socket_sendv_nb(int fd, struct iovec *list, size_t count, size_t *bytes) {
    return defer_failure(fd, ucx.send_list(fd, list, count, bytes), UCS_ERR_NO_PROGRESS);
}

void ucp_ep_err_pending_purge(uct_pending_req_t *request, void *status) {
    if (request->func != ucx.unpurgeable) {
        ucx.purge(request, status);
        return;
    }
    void *older = atomic_exchange(&abandoned, request);
    memcpy(request->priv, &older, sizeof older);
}
