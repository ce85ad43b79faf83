#include "daemon/quota.h"

#include "daemon/base/alloc.h"
#include "daemon/base/index.h"

static struct index quotas;

struct quota *quota_of(uid_t uid) {
    struct quota *quota = index_find(&quotas, uid);
    if (!quota) {
        quota = must_allocate(1, sizeof *quota);
        quota->uid = uid;
        index_add(&quotas, &quota->uid);
    }
    return quota;
}

void quotas_clear(void) {
    for (struct quota *quota; (quota = index_any(&quotas)); free(quota))
        index_remove(&quotas, &quota->uid);
}
