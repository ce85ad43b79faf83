/* Memory for commands that have nothing to undo. */
#pragma once

#include "tools/colldctl/cli.h"

/* It is zeroed. Without it, the process ends. */
static inline void *must_allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(MAX(count, 1), item_bytes);
    if (!memory)
        exit(cli_fail("out of memory"));
    return memory;
}
