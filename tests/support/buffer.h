/* Memory of either kind: from colld_alloc if `shared`, or else ordinary. */
#pragma once

#include "colld.h"

/* It begins on a cache line. */
void *buffer_allocate(colld_group *group, size_t bytes, bool shared);
void buffer_free(void *buffer, bool shared);
