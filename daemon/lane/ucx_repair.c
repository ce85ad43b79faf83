#include "daemon/lane/ucx_repair.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

static uct_pending_purge_callback_t purge_in_ucx;
static uct_pending_callback_t sends_wireup_message; /* NULL for a UCX that needs no repair. */

/* Only UCX knows how to free them. There is at most one for each peer that a lane loses. */
static _Atomic(uct_pending_req_t *) abandoned;

void ucx_repair_prepare(void) {
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    purge_in_ucx = (uct_pending_purge_callback_t)dlsym(RTLD_NEXT, "ucp_ep_err_pending_purge");
    if (major == 1 && minor <= 13)
        sends_wireup_message = (uct_pending_callback_t)dlsym(RTLD_NEXT, "ucp_wireup_msg_progress");
}

/* Takes the place of libucp's function, which gets each request that a failed endpoint had queued.
 */
__attribute__((visibility("default"))) void ucp_ep_err_pending_purge(uct_pending_req_t *request,
                                                                     void *status);

void ucp_ep_err_pending_purge(uct_pending_req_t *request, void *status) {
    if (request->func != sends_wireup_message) {
        purge_in_ucx(request, status);
        return;
    }
    void *older = atomic_exchange(&abandoned, request);
    memcpy(request->priv, &older, sizeof older);
}
