#include "daemon/job.h"

#include "daemon/base/alloc.h"
#include "daemon/council.h"
#include "daemon/group.h"
#include "daemon/inspect/clock.h"
#include "daemon/inspect/remains.h"
#include "daemon/inspect/vigil.h"
#include "daemon/lane/lanes.h"
#include "daemon/machine.h"
#include "daemon/net/sockets.h"
#include "daemon/quota.h"
#include "daemon/service.h"

#include <errno.h>
#include <string.h>

static struct index jobs_by_id;
static LIST_HEAD(, job) jobs;
static struct job_counts counts;

struct job *job_find(uint64_t id) {
    return index_find(&jobs_by_id, id);
}

void jobs_visit(void (*visit)(const struct job *job, void *context), void *context) {
    const struct job *job;
    LIST_FOREACH (job, &jobs, among_all)
        visit(job, context);
}

struct job_counts jobs_counts(void) {
    return counts;
}

void job_note_failure(struct job *job, const struct error *why) {
    if (job->failure.status != COLLD_OK)
        return;
    job->failure = *why;
    counts.failed++;
    log_info("job \"%s\" has failed: %s", job->join.job, why->text);
}

void job_describe_departure(const struct job *job, uint32_t rank, enum departure how,
                            struct error *why) {
    static const char *const texts[] = {
        [DEPARTURE_FREED] = "has freed this group; all ranks must make the same calls",
        [DEPARTURE_LEFT] = "has left the job; all ranks must make the same calls",
        [DEPARTURE_DIED] =
            "has died, or exited without colld_leave; check its output, then restart the job"};
    const struct client *client = job_client(job, rank);
    error_set(why, how == DEPARTURE_DIED ? COLLD_ERR_PEER_LOST : STATUS_DEPARTED,
              "rank %u on %s (pid %d) %s", rank, service.card.node.host,
              client ? (int)client->pid : 0, texts[how]);
}

static void destroy(struct job *job) {
    log_info("job \"%s\" has ended", job->join.job);
    remains_keep(job);
    councils_clear(job);
    ledgers_clear(job);
    if (job->pulse)
        event_free(job->pulse);
    if (job->share) {
        lanes_remove_job(job->share);
        job_share_release(job->share);
    }
    index_remove(&jobs_by_id, &job->id);
    LIST_REMOVE(job, among_all);
    counts.live--;
    table_destroy(job->table);
    free(job->seats);
    free(job->clients);
    free(job->residents);
    free(job);
}

static void report_gone(struct job *job, uint32_t rank, const struct error *why) {
    groups_end_rank(job, rank, why);
    const struct ledger *ledger;
    LIST_FOREACH (ledger, &job->ledgers, in_job)
        ledger_tell(ledger, CONTROL_RANK_GONE, (struct control_notice){.rank = rank, .why = *why},
                    NULL, 0);
    struct client **client = &job->clients[job->seats[rank].local_rank];
    if (*client)
        (*client)->job = NULL;
    *client = NULL;
    job->ranks_left--;
}

void job_lose_rank(struct job *job, uint32_t rank, enum departure how) {
    struct error why;
    job_describe_departure(job, rank, how, &why);
    if (how == DEPARTURE_DIED)
        job_note_failure(job, &why);
    report_gone(job, rank, &why);
    councils_reconsider(job);
    job_destroy_if_unneeded(job);
}

void job_destroy_if_unneeded(struct job *job) {
    if (job->ranks_left == 0 && LIST_EMPTY(&job->councils))
        destroy(job);
}

struct link *job_link_to(const struct job *job, uint32_t node, struct error *why) {
    bool is_here = node == job->share->node;
    return link_to(is_here ? (struct endpoint){0} : job->share->nodes[node].control, why);
}

static void on_pulse(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct job *job = argument;
    job->share->hall->pulse++;
    vigil_look(job);
}

static void start_pulse(struct job *job) {
    static const struct timeval interval = {.tv_usec = HEARTBEAT_MS * 1000L};
    clock_read(); /* Its first reading must precede the journals. */
    job->share->hall->timeout_ms = service.timeout_ms;
    job->pulse = must(event_new(service.base, -1, EV_PERSIST, on_pulse, job));
    event_add(job->pulse, &interval);
}

/* Returns how many ranks are on this node. */
static uint32_t seat_ranks(struct job *job, const struct control_map *map,
                           const struct map_rank *ranks) {
    uint32_t *seated = must_allocate(map->node_count, sizeof *seated);
    job->seats = must_allocate(map->join.size, sizeof *job->seats);
    for (uint32_t rank = 0; rank < map->join.size; rank++) {
        uint32_t node = (uint32_t)ranks[rank].node;
        job->seats[rank] = (struct seat){rank, node, .local_rank = seated[node]++};
    }
    uint32_t local_ranks = seated[map->node];
    free(seated);
    return local_ranks;
}

static void enlist_clients(struct job *job, uint32_t node, const struct map_rank *ranks) {
    for (uint32_t rank = 0; rank < job->join.size; rank++) {
        if (job->seats[rank].node != node)
            continue;
        struct client *client = client_find(ranks[rank].client);
        struct resident *resident = &job->residents[job->seats[rank].local_rank];
        resident->rank = rank;
        if (!client || client->state != CLIENT_JOINING || client->uid != job->uid ||
            client->join.rank != rank)
            continue;
        resident->pid = client->pid;
        client->state = CLIENT_STARTING;
        client->root = NULL;
        client->job = job;
        job->clients[job->seats[rank].local_rank] = client;
    }
}

/* A job on one node seldom needs a lane, so there the daemon's cores do not count. */
static void count_cores(const struct job *job) {
    struct job_share *share = job->share;
    struct cores *cores = cores_create();
    for (uint32_t i = 0; i < share->local_ranks; i++)
        if (job->clients[i])
            cores_add_process(cores, job->clients[i]->pid);
    if (share->node_count > 1)
        cores_add_process(cores, 0);
    uint32_t count = cores_count_and_destroy(cores);
    share->crowded = share->local_ranks >= count;
    share->hall->crowded = share->local_ranks > count;
    share->hall->single_core = count == 1;
}

static colld_status prepare(struct job *job, const struct control_map *map,
                            const struct node_info *nodes, const char *table, struct error *why) {
    if (job->ranks_left > MAX_LOCAL_RANKS)
        return error_set(why, COLLD_ERR_RESOURCE, "%u ranks are on %s, and the limit is %d",
                         job->ranks_left, service.card.node.host, MAX_LOCAL_RANKS);
    job->table = table_parse("the root's table", table, map->table_bytes, why);
    if (!job->table)
        return why->status;
    job->share =
        job_share_create(map->join.size, map->node_count, job->ranks_left, service.card.lane_count);
    if (!job->share)
        return error_set(why, COLLD_ERR_RESOURCE, "the daemon on %s cannot make shared memory (%s)",
                         service.card.node.host, strerror(errno));

    job->share->id = job->id;
    job->share->node = map->node;
    job->share->budget = &quota_of(job->uid)->address_space;
    for (uint32_t node = 0; node < map->node_count; node++) {
        job->share->nodes[node] = nodes[node];
        text_make_printable(job->share->nodes[node].host, sizeof nodes->host);
    }
    count_cores(job);
    start_pulse(job);
    lanes_add_job(job->share);
    if (group_create_world(job, why) != COLLD_OK)
        return why->status;
    if (map->node_count > 1 && !has_descriptors_for_connections())
        return error_set(why, COLLD_ERR_RESOURCE,
                         "the daemon on %s has too few descriptors left for connections; raise its "
                         "ulimit -n",
                         service.card.node.host);
    return COLLD_OK;
}

/* Ends the join of every rank that is still here. The job goes with them. */
static void refuse_all(struct job *job, uint32_t node, const struct error *why) {
    job_note_failure(job, why);
    for (uint32_t rank = 0; rank < job->join.size; rank++) {
        struct client *client = job->seats[rank].node == node ? job_client(job, rank) : NULL;
        if (client) {
            report_gone(job, rank, why);
            client_refuse(client, why);
        }
    }
    destroy(job);
}

static void report_absent_ranks(struct job *job, uint32_t node) {
    for (uint32_t rank = 0; rank < job->join.size; rank++) {
        if (job->seats[rank].node != node || job_client(job, rank))
            continue;
        struct error why;
        error_set(&why, COLLD_ERR_PEER_LOST,
                  "rank %u on %s died while joining; check its output, then restart the job", rank,
                  service.card.node.host);
        report_gone(job, rank, &why);
    }
}

bool job_create(struct link *root, const struct control_map *map, const struct node_info *nodes,
                const struct map_rank *ranks, const char *table) {
    if (job_find(map->job) || map->lanes > service.card.lane_count)
        return false;
    struct job *job = must_allocate(1, sizeof *job);
    job->id = map->job;
    job->uid = map->uid;
    job->join = map->join;
    ledger_add(job, job->id, root);
    job->lanes = map->lanes;
    job->ranks_left = seat_ranks(job, map, ranks);
    job->clients = must_allocate(job->ranks_left, sizeof(struct client *));
    job->residents = must_allocate(job->ranks_left, sizeof *job->residents);
    job->since_ns = now_ns();
    enlist_clients(job, map->node, ranks);
    index_add(&jobs_by_id, &job->id);
    LIST_INSERT_HEAD(&jobs, job, among_all);
    counts.started++;
    counts.live++;
    log_info("job \"%s\" of user %u has %u of its %u ranks here", job->join.job, job->uid,
             job->ranks_left, job->join.size);

    struct error why;
    bool prepared = job->ranks_left > 0 && prepare(job, map, nodes, table, &why) == COLLD_OK;
    report_absent_ranks(job, map->node);
    if (job->ranks_left == 0)
        destroy(job);
    else if (!prepared)
        refuse_all(job, map->node, &why);
    control_notify(root, CONTROL_READY, &(struct control_notice){.ledger = map->job});
    return true;
}

static void start(struct job *job) {
    const struct job_share *share = job->share;
    struct group *world = index_find(&job->groups_by_id, WORLD_GROUP);
    if (charter_failed_from(&world->share->charter) != NEVER_FAILED) {
        struct error why = *charter_failure(&world->share->charter);
        refuse_all(job, share->node, &why);
        return;
    }

    job->started = true;
    struct attach_files files = {
        FILE_FIRST_LANE + (int)share->lane_count,
        {world->charter_fd, world->board_fd, share->hall_fd, share->heap_fd}};
    memcpy(&files.fds[FILE_FIRST_LANE], share->lane_fds, sizeof share->lane_fds);
    for (uint32_t i = 0; i < share->local_ranks; i++) {
        job->clients[i]->state = CLIENT_RUNNING;
        client_reply(job->clients[i], &(struct error){COLLD_OK, ""}, &files);
    }
    group_close_files_if_unneeded(world);
}

void job_receive(uint32_t kind, const struct control_notice *notice) {
    struct job *job = job_find(notice->job);
    struct group *group = job ? index_find(&job->groups_by_id, notice->group) : NULL;
    if (group && kind == CONTROL_FAULT)
        group_fail_here(group, notice->operation, &notice->why);
    else if (group && kind == CONTROL_DEPARTED)
        group_note_departure(group, notice->rank);
    else if (group && kind == CONTROL_WHO_IS_LATE)
        group_blame_latecomer(group, notice->operation);
    else if (group && !job->started)
        start(job);
}

static void lose_node(struct job *job, uint64_t id, const struct error *why) {
    for (uint32_t node = 0; node < job->share->node_count; node++) {
        if (job->share->nodes[node].id != id)
            continue;
        struct group *group;
        LIST_FOREACH (group, &job->groups, in_job)
            group_lose_node(group, node, why);
    }
}

static void lose_keeper(struct job *job, struct ledger *ledger, const struct error *why) {
    uint64_t keeper = link_peer(ledger->keeper)->id;
    ledger_lose_keeper(job, ledger);
    lose_node(job, keeper, why); /* First, because it can name a rank. */
    error_set(&ledger->why, why->status, "the job's root is gone: %s", why->text);
    struct group *group;
    LIST_FOREACH (group, &job->groups, in_job)
        if (group->ledger == ledger)
            group_fail_everywhere(group, 0, &ledger->why);
}

void jobs_link_broken(struct link *link, enum fate fate, const struct error *why) {
    for (struct job *job = LIST_FIRST(&jobs), *next; job; job = next) {
        next = LIST_NEXT(job, among_all);
        councils_link_broken(job, link, fate);
        struct ledger *ledger;
        LIST_FOREACH (ledger, &job->ledgers, in_job)
            if (ledger->keeper == link)
                lose_keeper(job, ledger, why);
        ledger = ledger_find(job, job->id);
        if (!job->started && !ledger->keeper)
            refuse_all(job, job->share->node, &ledger->why);
    }
}

void jobs_lose_node(uint64_t id, const struct error *why) {
    struct job *job;
    LIST_FOREACH (job, &jobs, among_all)
        lose_node(job, id, why);
}

void jobs_fail_all(const struct error *why) {
    const struct job *job;
    LIST_FOREACH (job, &jobs, among_all) {
        struct ledger *ledger;
        struct group *group;
        LIST_FOREACH (ledger, &job->ledgers, in_job)
            ledger->keeper = NULL;
        LIST_FOREACH (group, &job->groups, in_job)
            group_fail_here(group, 0, why);
    }
}

void jobs_clear(void) {
    for (struct job *job; (job = index_any(&jobs_by_id));)
        destroy(job);
}
