/* What the main thread's modules share. It is set up before the loop starts. */
#pragma once

#include "colls/select/table.h"
#include "daemon/base/node.h"

#include <event2/event.h>

struct service {
    struct event_base *base;
    struct table *table;
    uint64_t table_version; /* How often it has been replaced. */
    struct card card;
    bool has_key;
    char transport[128]; /* For people. */
    uint64_t cache_bytes;
    uint32_t timeout_ms;
    uint32_t long_wait_ms; /* A call that has waited this long is logged. 0: never. */
    bool draining;         /* See drain.h. */
};

extern struct service service;

/* A random id that is not 0. */
uint64_t service_new_id(void);

/* Root and the daemon's own user. */
bool service_is_administrator(uid_t uid);
