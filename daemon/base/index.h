/* An index of the daemon's own records: see alloc.h. */
#pragma once

#include "daemon/base/alloc.h"
#include "proto/index.h"

static inline void index_add(struct index *index, uint64_t *record) {
    must(index_try_add(index, record) ? record : NULL);
}
