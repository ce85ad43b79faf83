/* What each user holds of this daemon, so that none can use it up for the others. */
#pragma once

#include "proto/budget.h"

#include <sys/types.h>

enum { MAX_USER_CLIENTS = 4096 };

struct quota {
    uint64_t uid;
    uint32_t clients;
    uint32_t unread; /* Sockets: see unread.h. */
    uint32_t groups; /* Up to MAX_GROUPS. Each job's world is one. */
    struct budget address_space;
    uint64_t paid_off_ns; /* See inspect/effort.h. */
};

/* It lasts until quotas_clear, since a lane may give address space back after the job has gone. */
struct quota *quota_of(uid_t uid);
void quotas_clear(void);
