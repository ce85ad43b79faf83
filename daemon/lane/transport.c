#include "daemon/lane/transport.h"

#include "daemon/base/log.h"
#include "daemon/lane/ucx_repair.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/log_def.h>
#include <unistd.h>

enum { MESSAGE_ID = 1 };

/* UCX's constructor reads ucx.conf from the working directory, and that file can make it load code.
 * So the process steps out of the directory before any constructor, and back in after them. */
static int working_directory = -1;

static void leave_working_directory(void) {
    working_directory = open(".", O_PATH | O_CLOEXEC);
    if (chdir("/") != 0)
        abort();
}
__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(void) = leave_working_directory;

__attribute__((constructor)) static void return_to_working_directory(void) {
    if (working_directory >= 0 && fchdir(working_directory) == 0)
        close(working_directory);
}

PRINTF_LIKE(6, 0)
static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *format, va_list arguments) {
    (void)file, (void)line, (void)function, (void)component;
    char text[ERROR_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    if (level == UCS_LOG_LEVEL_FATAL)
        log_error("UCX: %s", text);
    else
        log_info("UCX: %s", text); /* What matters also comes back as a status. */
    return UCS_LOG_FUNC_RC_STOP;
}

void transport_configure(const struct transport_settings *settings) {
    static const struct {
        const char *name;
        const char *value;
        bool is_required; /* For safety, or because all nodes must agree on it. */
    } variables[] = {
        /* A whole chunk fits in one segment, so it is reduced straight from UCX's buffer. */
        {"UCX_TCP_RX_SEG_SIZE", "516K", true},
        {"UCX_TCP_TX_SEG_SIZE", "16K", true},
        {"UCX_TCP_CONN_NB", "y", true},
        {"UCX_TCP_AF_PRIO", "inet", true},
        {"UCX_TCP_MAX_NUM_EPS", "inf", false},
        {"UCX_ZCOPY_THRESH", "8K", false},
        {"UCX_ADAPTIVE_PROGRESS", "n", false},
        /* One try: a second request for a connection can trip an assertion in the peer. */
        {"UCX_TCP_MAX_CONN_RETRIES", "1", true},
    };
    for (size_t i = 0; i < ARRAY_LEN(variables); i++)
        setenv(variables[i].name, variables[i].value, variables[i].is_required);
    setenv("UCX_TLS", settings->is_rdma ? "ib" : "tcp", true);
    setenv("UCX_NET_DEVICES", settings->device, true);
    /* UCX's newer protocols are chosen at a first send, with the help of sockets. If descriptors
     * are short just then, it finds none, and remembers that until the daemon ends. */
    setenv("UCX_PROTO_ENABLE", "n", false);
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    if (major > 1 || minor >= 18) /* It would bind the socket before the guard can. */
        setenv("UCX_TCP_EP_BIND_SRC_ADDR", "n", true);
    if (settings->ports)
        setenv("UCX_TCP_PORT_RANGE", settings->ports, true);
    ucs_log_push_handler(on_log);
    ucx_repair_prepare();
}

static ucs_status_t on_message(void *argument, const void *header, size_t header_bytes, void *data,
                               size_t bytes, const ucp_am_recv_param_t *parameters) {
    struct transport *transport = argument;
    if (!(parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        transport->received(transport, header, header_bytes, data, bytes);
    return UCS_OK;
}

static ucs_status_t create_worker(struct transport *transport) {
    ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                             .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    ucp_worker_params_t mode = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                .thread_mode = UCS_THREAD_MODE_SINGLE};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                      UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
        .id = MESSAGE_ID,
        .cb = on_message,
        .arg = transport,
        .flags = UCP_AM_FLAG_WHOLE_MSG};

    ucs_status_t status = ucp_init(&features, NULL, &transport->context);
    if (status == UCS_OK)
        status = ucp_worker_create(transport->context, &mode, &transport->worker);
    if (status == UCS_OK)
        status = ucp_worker_set_am_recv_handler(transport->worker, &handler);
    return status == UCS_OK ? ucp_worker_get_efd(transport->worker, &transport->fd) : status;
}

static ucs_status_t copy_address(struct transport *transport, uint8_t *to) {
    ucp_address_t *address;
    size_t bytes;
    ucs_status_t status = ucp_worker_get_address(transport->worker, &address, &bytes);
    if (status != UCS_OK)
        return status;
    memcpy(to, address, MIN(bytes, MAX_WORKER_ADDRESS_BYTES));
    ucp_worker_release_address(transport->worker, address);
    return bytes <= MAX_WORKER_ADDRESS_BYTES ? UCS_OK : UCS_ERR_EXCEEDS_LIMIT;
}

colld_status transport_open(struct transport *transport, struct card *card, uint32_t lane,
                            struct error *error) {
    unsigned release;
    ucp_get_version(&card->ucx_major, &card->ucx_minor, &release);
    ucs_status_t status = create_worker(transport);
    if (status == UCS_OK)
        status = copy_address(transport, card->worker_addresses[lane]);
    if (status == UCS_OK)
        return COLLD_OK;
    transport_close(transport);
    return error_set(error, COLLD_ERR_RESOURCE,
                     "UCX cannot use the device %s (%s); check --device and --data-ports against "
                     "ucx_info -d",
                     getenv("UCX_NET_DEVICES"), ucs_status_string(status));
}

void transport_close(struct transport *transport) {
    if (transport->worker)
        ucp_worker_destroy(transport->worker);
    if (transport->context)
        ucp_cleanup(transport->context);
    transport->worker = NULL;
    transport->context = NULL;
}

bool transport_poll(struct transport *transport) {
    return transport->worker && ucp_worker_progress(transport->worker) > 0;
}

bool transport_arm(struct transport *transport) {
    return !transport->worker || ucp_worker_arm(transport->worker) != UCS_ERR_BUSY;
}

ucs_status_t transport_connect(struct transport *transport, const void *worker_address,
                               ucp_err_handler_t on_failure, ucp_ep_h *endpoint) {
    ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                                UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                  .address = worker_address,
                                  .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                                  .err_handler = on_failure};
    return ucp_ep_create(transport->worker, &parameters, endpoint);
}

void transport_disconnect(ucp_ep_h endpoint) {
    ucp_request_param_t parameters = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                      .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ucs_status_ptr_t request = ucp_ep_close_nbx(endpoint, &parameters);
    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
}

static void on_sent(void *request, ucs_status_t status, void *argument) {
    struct sending *sending = argument;
    ucp_request_free(request);
    sending->sent(sending, status);
}

/* Always eager: credits already make sure that the receiver has room. */
void transport_send(ucp_ep_h endpoint, const void *header, size_t header_bytes, const void *data,
                    size_t bytes, struct sending *sending) {
    ucp_request_param_t parameters = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                      UCP_OP_ATTR_FIELD_USER_DATA |
                                                      UCP_OP_ATTR_FIELD_FLAGS,
                                      .flags = UCP_AM_SEND_FLAG_EAGER,
                                      .cb.send = on_sent,
                                      .user_data = sending};
    ucs_status_ptr_t request =
        ucp_am_send_nbx(endpoint, MESSAGE_ID, header, header_bytes, data, bytes, &parameters);
    if (!UCS_PTR_IS_PTR(request))
        sending->sent(sending, UCS_PTR_STATUS(request));
}
