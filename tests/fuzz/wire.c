#include "tests/fuzz/wire.h"

#include "daemon/base/alloc.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

struct ucp_ep {
    struct transport *to;
};

struct flight {
    struct packet packet;
    ucp_ep_h endpoint;
    struct sending *sending;
    TAILQ_ENTRY(flight) on_wire;
};

static TAILQ_HEAD(, flight) flights = TAILQ_HEAD_INITIALIZER(flights);
static size_t flight_count;

STAND_IN(transport_connect);
STAND_IN(transport_disconnect);
STAND_IN(transport_send);

void wire_address(struct lane *lane, struct card *card) {
    struct ucp_ep address = {&lane->transport};
    memcpy(card->worker_addresses[lane->index], &address, sizeof address);
}

const struct packet *wire_peek(size_t skip) {
    const struct flight *flight = TAILQ_FIRST(&flights);
    for (size_t i = 0; flight && i < skip % flight_count; i++)
        flight = TAILQ_NEXT(flight, on_wire);
    return flight ? &flight->packet : NULL;
}

static void land(struct flight *flight, ucs_status_t status) {
    TAILQ_REMOVE(&flights, flight, on_wire);
    flight_count--;
    flight->sending->sent(flight->sending, status);
    free(flight);
}

void wire_retire(const struct packet *packet) {
    land((struct flight *)packet, UCS_OK);
}

ucs_status_t stand_in_transport_connect(struct transport *transport, const void *worker_address,
                                        ucp_err_handler_t on_failure, ucp_ep_h *endpoint) {
    (void)transport, (void)on_failure;
    *endpoint = must_allocate(1, sizeof **endpoint);
    memcpy(*endpoint, worker_address, sizeof **endpoint);
    return UCS_OK;
}

void stand_in_transport_disconnect(ucp_ep_h endpoint) {
    for (struct flight *flight = TAILQ_FIRST(&flights), *next; flight; flight = next) {
        next = TAILQ_NEXT(flight, on_wire);
        if (flight->endpoint == endpoint)
            land(flight, UCS_ERR_CANCELED);
    }
    free(endpoint);
}

void stand_in_transport_send(ucp_ep_h endpoint, const void *header, size_t header_bytes,
                             const void *data, size_t bytes, struct sending *sending) {
    struct flight *flight = must_allocate(1, sizeof *flight);
    *flight = (struct flight){{endpoint->to, .data = data, .bytes = bytes}, endpoint, sending};
    memcpy(&flight->packet.header, header, header_bytes);
    TAILQ_INSERT_TAIL(&flights, flight, on_wire);
    flight_count++;
}
