/* A rank's work while a fault is done to it: one allreduce after another, each result checked. */
#pragma once

#include "tests/support/ranks.h"

/* Counts that take each path through the node. */
enum { COUNT_SMALL = 16, COUNT_STAGED = 8000, COUNT_CHUNKED = 300000 };

struct workload {
    size_t count;
    bool shared; /* The buffers are from colld_alloc. */
    bool nonblocking;
    bool user_op;
};

/* Takes a step after the first call, and goes on until one fails. Returns its status, having
 * checked that the next call fails likewise and that ordinary memory is no longer written. */
colld_status workload_endure(const struct rank *rank, colld_group *group, struct workload workload);

/* One call, whose result is checked if it succeeds. */
colld_status workload_try(colld_group *group, struct workload workload);

/* Returns when every rank of a job of this placement has made its first call. */
void workload_await_start(const struct ranks *ranks, const char *placement);
