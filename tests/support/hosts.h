/* Hosts node0, node1, ... made of namespaces. Each has one link, eth0, to a private bridge with no
 * route out. Only descriptors and processes hold them, so they vanish with the test. */
#pragma once

#include "proto/base.h"

enum { MAX_NODES = 10 };

/* Host k has the address HOST_SUBNET followed by k + 1. */
#define HOST_SUBNET "192.0.2."

struct hosts {
    int count;
    int bridge;
    int networks[MAX_NODES];
};

/* Whether this process has the privilege. */
bool hosts_are_possible(void);

void hosts_init(struct hosts *hosts, int count);
void hosts_fini(struct hosts *hosts);

/* Moves a child process to the host. */
void hosts_enter(const struct hosts *hosts, int host);

/* Runs a command, such as "ip link set eth0 down", in the host's network. It must succeed. */
void hosts_run(const struct hosts *hosts, int host, const char *command);

/* What the kernel has counted on the host's link. */
uint64_t hosts_bytes_sent(const struct hosts *hosts, int host);
