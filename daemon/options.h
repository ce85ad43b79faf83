#pragma once

#include "daemon/base/node.h"
#include "daemon/net/key.h"

/* Text that was not given is NULL, except `socket`. */
struct options {
    const char *socket;
    const char *key_files[MAX_KEYS];
    size_t key_count;
    const char *table;
    const char *device;
    const char *data_ports;
    const char *cpus;
    struct endpoint listen;
    uint32_t workers; /* 0: as many as suit the node. */
    uint32_t timeout_seconds;
    uint32_t long_wait_seconds;
    bool quiet;
};

/* Exits after --help, --version or a mistake. */
struct options options_parse(int argc, char **argv);
