#include "daemon/wiring.h"

#include "daemon/graveyard.h"
#include "daemon/group.h"
#include "daemon/inspect/canvass.h"
#include "daemon/inspect/inquiry.h"
#include "daemon/inspect/remains.h"
#include "daemon/muster.h"
#include "daemon/rollout.h"
#include "daemon/roster.h"
#include "daemon/unread.h"

static void on_link_broken(struct link *link, enum fate fate, const struct error *why) {
    clients_link_broken(link, why);
    musters_link_broken(link, why);
    rosters_link_broken(link);
    jobs_link_broken(link, fate, why);
    canvasses_link_broken(link);
}

static void on_peer_lost(uint64_t id, const struct error *why) {
    rosters_lose_node(id, why);
    jobs_lose_node(id, why);
    lanes_drop_peer(id);
}

static void on_group_failed(uint64_t job_id, uint64_t group_id, uint64_t operation,
                            const struct error *why) {
    const struct job *job = job_find(job_id);
    struct group *group = job ? index_find(&job->groups_by_id, group_id) : NULL;
    if (group)
        group_fail_everywhere(group, operation, why);
}

const struct link_handlers link_handlers = {lanes_meet_peer, control_receive, on_link_broken,
                                            on_peer_lost};
const struct lane_handlers lane_handlers = {links_reach, links_break, on_group_failed};

void wiring_stop(const struct error *why) {
    jobs_fail_all(why);
    clients_clear();
    jobs_clear();
    remains_clear();
    canvasses_clear();
    inquiries_clear();
    unread_clear();
    graveyard_clear();
    musters_clear();
    rosters_clear();
    rollout_stop();
    links_stop();
}
