#include "daemon/drain.h"

#include "daemon/base/log.h"
#include "daemon/job.h"
#include "daemon/roster.h"
#include "daemon/service.h"

#include <string.h>

struct search {
    uint32_t uid;
    const char *name; /* NULL for any job of any user. */
    bool found;
};

static void consider_join(uint32_t uid, const struct attach_join *join, uint64_t since_ns,
                          void *context) {
    (void)since_ns;
    struct search *search = context;
    search->found |= !search->name || (uid == search->uid && strcmp(join->job, search->name) == 0);
}

static bool is_joining(struct search search) {
    joins_visit(consider_join, &search);
    return search.found;
}

bool drain_is_idle(void) {
    return jobs_counts().live == 0 && !rosters_exist() && !is_joining((struct search){0});
}

bool drain_admits(uint32_t uid, const struct attach_join *join, struct error *why) {
    if (!service.draining || is_joining((struct search){uid, join->job, false}))
        return true;
    error_set(why, COLLD_ERR_REFUSED,
              "the daemon on %s is draining, and takes no new jobs; use other nodes, or try later",
              service.card.node.host);
    return false;
}

void drain_take_order(uid_t uid, uint32_t order, struct error *result) {
    bool draining = order != DRAIN_CANCEL;
    if (!service_is_administrator(uid)) {
        error_set(result, COLLD_ERR_REFUSED, "only root and the daemon's user may drain it");
    } else if (order == DRAIN_IF_IDLE && !drain_is_idle()) {
        error_set(result, COLLD_ERR_REFUSED, "the daemon on %s has jobs", service.card.node.host);
    } else {
        if (draining != service.draining)
            log_info(draining ? "draining: no new job is taken" : "taking new jobs again");
        service.draining = draining;
        error_set(result, COLLD_OK, "%s", service.card.node.host);
    }
}
