/* For the daemon's own records, whose sizes are small or bounded by a stated limit. If even these
 * cannot be had the daemon ends, which every rank sees as an error. Memory whose size a job chooses
 * comes from malloc, and running out of it fails only that job. */
#pragma once

#include "daemon/base/log.h"

#include <stdlib.h>

static inline void *must(void *memory) {
    if (!memory) {
        log_error("out of memory");
        abort();
    }
    return memory;
}

static inline void *must_allocate(size_t count, size_t bytes) {
    return must(calloc(MAX(count, 1), bytes));
}
