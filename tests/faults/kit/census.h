/* What a daemon holds, as the kernel sees it. */
#pragma once

#include "proto/base.h"

#include <sys/types.h>

struct port_list {
    size_t count;
    uint16_t ports[32];
};

struct census {
    size_t connections;     /* Over TCP. How many two daemons need depends on who dials first. */
    size_t descriptors;     /* All the others. */
    size_t clients;         /* Processes that it watches. */
    size_t shared_mappings; /* Of the memory of jobs. */
    struct port_list listening;
    struct port_list reserved; /* Bound, but neither listening nor connected. */
};

struct census census_take(pid_t pid);

/* A number from /proc/PID/status, such as "VmSize". */
uint64_t census_figure(pid_t pid, const char *name);

/* For a process that need not be a child. */
bool census_is_stopped(pid_t pid);

/* Of all its threads. */
uint64_t census_cpu_ns(pid_t pid);
