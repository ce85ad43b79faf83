/* How daemons know each other. Addresses are IPv4, in network order. */
#pragma once

#include "proto/base.h"
#include "proto/limits.h"

struct endpoint {
    uint32_t address;
    uint32_t port;
};

struct endpoint_text {
    char text[24];
};
struct endpoint_text endpoint_describe(struct endpoint endpoint);

static inline bool endpoint_equals(struct endpoint a, struct endpoint b) {
    return a.address == b.address && a.port == b.port;
}

struct node_info {
    uint64_t id; /* Random, and new each time that the daemon starts. */
    struct endpoint control;
    char host[HOST_NAME_BYTES];
};

enum { SOURCE_PORTS = 8, MAX_WORKER_ADDRESS_BYTES = 1024 };

/* The only ports that a daemon's UCX connects from, and those on which it listens. */
struct data_ports {
    uint32_t address;
    uint16_t sources[SOURCE_PORTS];
    uint16_t listeners[MAX_LANES];
};

/* What a daemon shows to one that has proved that it holds the key. */
struct card {
    struct node_info node;
    struct data_ports ports;
    uint32_t ucx_major;
    uint32_t ucx_minor;
    uint32_t lane_count;
    uint8_t worker_addresses[MAX_LANES][MAX_WORKER_ADDRESS_BYTES];
};
