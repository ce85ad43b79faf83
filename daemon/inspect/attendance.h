/* Which of this node's ranks have come to an operation, a council or a message. */
#pragma once

#include "daemon/inspect/rank_state.h"

#include <event2/buffer.h>

enum { MAX_SUBJECTS = 256 };

/* A call in which a rank waits. Ranks are those of the world. */
struct subject {
    struct observed_call call;
    uint32_t waiter; /* Unless the call is a message, its node is to list the group's ranks. */
    uint32_t peer;   /* Of a message. */
};

/* Whether a call of the message's peer, with `its_peer`, is the other end of that message. */
bool subject_is_met_by(const struct subject *message, const struct observed_call *call,
                       uint32_t its_peer);

/* Followed by the world ranks of the group, and then by those here that nobody is waiting for. A
 * node that has not made the group does not know which of its ranks are in it. */
struct attendance {
    uint32_t listed;
    uint32_t present;
};

void attendance_write(const struct job *job, const void *subjects, size_t bytes,
                      struct evbuffer *out);
