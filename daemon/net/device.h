/* Picks the network device that carries the data. */
#pragma once

#include "proto/error.h"

struct device {
    char name[64];
    bool is_rdma;     /* Such as mlx5_0:1. UCX then opens no TCP port. */
    uint32_t address; /* By which other daemons reach this one. */
};

/* With `name` NULL: the interface that has `listen_address`, or else the host's only one. */
colld_status device_choose(struct device *device, const char *name, uint32_t listen_address,
                           struct error *error);

bool address_is_local(uint32_t address);
