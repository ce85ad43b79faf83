/* This node's cores and caches. */
#pragma once

#include "proto/error.h"

#include <sys/types.h>

/* Binds the daemon to `cpus`, a list such as "0-3,8", unless that is NULL. */
colld_status machine_start(const char *cpus, struct error *error);
void machine_stop(void);

/* All of the last level of cache, over the whole node. */
uint64_t machine_cache_bytes(void);

/* One for each 16 cores of the node, up to 4, and no more than the daemon has cores. */
uint32_t machine_default_lanes(void);

/* A set of cores. Process 0 is the daemon. */
struct cores;
struct cores *cores_create(void);
void cores_add_process(struct cores *cores, pid_t pid);
uint32_t cores_count_and_destroy(struct cores *cores);
