/* One lane's UCX worker: active messages and nothing else. Only its lane's thread may use it. */
#pragma once

#include "daemon/lane/lanes.h"

#include <ucp/api/ucp.h>

/* Sets UCX up for the whole process. Call it before there are other threads. */
void transport_configure(const struct transport_settings *settings);

struct transport {
    ucp_context_h context;
    ucp_worker_h worker;
    int fd; /* Readable when there may be something to do, after transport_arm. */
    /* The data is gone when this returns. */
    void (*received)(struct transport *transport, const void *header, size_t header_bytes,
                     const void *data, size_t bytes);
};

/* Writes the worker's address to the card. */
colld_status transport_open(struct transport *transport, struct card *card, uint32_t lane,
                            struct error *error);
void transport_close(struct transport *transport);

/* Returns whether anything happened. */
bool transport_poll(struct transport *transport);

/* Returns false if there is something to poll for, so that it is too early to sleep. */
bool transport_arm(struct transport *transport);

ucs_status_t transport_connect(struct transport *transport, const void *worker_address,
                               ucp_err_handler_t on_failure, ucp_ep_h *endpoint);

/* Ends the sends that are under way. */
void transport_disconnect(ucp_ep_h endpoint);

/* The header and the data must last until `sent` is called, perhaps before this returns. */
struct sending {
    void (*sent)(struct sending *sending, ucs_status_t status);
};
void transport_send(ucp_ep_h endpoint, const void *header, size_t header_bytes, const void *data,
                    size_t bytes, struct sending *sending);
