/* Which of this node's ranks have come to an operation or a council. */
#pragma once

#include "daemon/job.h"

#include <event2/buffer.h>

enum { MAX_SUBJECTS = 256 };

struct subject {
    uint64_t group;
    uint64_t operation;
    uint32_t is_council;
    uint32_t lister; /* A node that has the group, and is to list all its ranks. */
};

/* Followed by the world ranks of the group, and then by those here that nobody is waiting for. A
 * node that has not made the group does not know which of its ranks are in it. */
struct attendance {
    uint32_t listed;
    uint32_t present;
};

void attendance_write(const struct job *job, const void *subjects, size_t bytes,
                      struct evbuffer *out);
