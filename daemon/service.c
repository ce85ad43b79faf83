#include "daemon/service.h"

#include <sodium.h>
#include <unistd.h>

struct service service;

uint64_t service_new_id(void) {
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    return id | 1;
}

bool service_is_administrator(uid_t uid) {
    return uid == 0 || uid == geteuid();
}
