/* What the end of a connection tells about the daemon at the other end. */
#pragma once

#include <errno.h>

enum fate {
    FATE_DEAD,     /* Its host says that nothing listens there. */
    FATE_CUT,      /* It closed the connection. Another try will tell more. */
    FATE_SILENT,   /* It may be alive behind a partition. */
    FATE_REJECTED, /* It has another key or version, or is no daemon. */
};

static inline enum fate fate_of_errno(int cause) {
    if (cause == ECONNREFUSED)
        return FATE_DEAD;
    return cause == ECONNRESET || cause == EPIPE ? FATE_CUT : FATE_SILENT;
}
