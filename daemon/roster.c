#include "daemon/roster.h"

#include "daemon/base/alloc.h"
#include "daemon/job.h"
#include "daemon/ledger.h"
#include "daemon/rollout.h"
#include "daemon/service.h"

#include <string.h>

static struct index rosters_by_id;
static LIST_HEAD(, roster) rosters;

static void destroy(struct roster *roster) {
    records_clear(roster);
    index_remove(&rosters_by_id, &roster->id);
    LIST_REMOVE(roster, among_all);
    free(roster->ranks);
    free(roster->gone);
    free(roster->nodes);
    free(roster);
}

static uint32_t find_node(const struct roster *roster, const struct link *link) {
    uint32_t node = 0;
    while (node < roster->node_count && roster->nodes[node].id != link_peer(link)->id)
        node++;
    return node;
}

static void place_ranks(struct roster *roster, const struct recruit *recruits) {
    uint32_t node = 0;
    for (uint32_t rank = 0; rank < roster->join.size; rank++) {
        struct link *link = recruits[rank].link;
        if (rank == 0 || link != recruits[rank - 1].link)
            node = find_node(roster, link);
        if (node == roster->node_count) {
            roster->nodes =
                must(reallocarray(roster->nodes, ++roster->node_count, sizeof(struct node)));
            roster->nodes[node] = (struct node){link_peer(link)->id, .link = link};
            memcpy(roster->nodes[node].host, link_peer(link)->host, HOST_NAME_BYTES);
        }
        roster->nodes[node].ranks_left++;
        roster->ranks[rank] = (struct map_rank){recruits[rank].client, node};
    }
}

static void send_maps(const struct roster *roster) {
    size_t table_bytes;
    const char *table = table_text(service.table, &table_bytes);
    struct control_map map = {roster->id,         roster->join, roster->uid, 0,
                              roster->node_count, MAX_LANES,    table_bytes};
    size_t nodes_bytes = roster->node_count * sizeof(struct node_info);
    size_t ranks_bytes = roster->join.size * sizeof(struct map_rank);
    uint8_t *tail = must_allocate(1, nodes_bytes + ranks_bytes + table_bytes);
    for (uint32_t node = 0; node < roster->node_count; node++) {
        const struct link *link = roster->nodes[node].link;
        memcpy(tail + node * sizeof(struct node_info), link_peer(link), sizeof(struct node_info));
        map.lanes = MIN(map.lanes, link_peer_lanes(link));
    }
    memcpy(tail + nodes_bytes, roster->ranks, ranks_bytes);
    memcpy(tail + nodes_bytes + ranks_bytes, table, table_bytes);
    for (map.node = 0; map.node < roster->node_count; map.node++)
        link_send(roster->nodes[map.node].link, CONTROL_MAP, &map, sizeof map, tail,
                  nodes_bytes + ranks_bytes + table_bytes);
    free(tail);
}

static struct roster *create(uint64_t id, uint64_t job, uint32_t uid,
                             const struct attach_join *join) {
    struct roster *roster = must_allocate(1, sizeof *roster);
    roster->id = id;
    roster->job = job;
    roster->uid = uid;
    roster->join = *join;
    roster->ranks = must_allocate(join->size, sizeof *roster->ranks);
    roster->gone = must_allocate(join->size, sizeof *roster->gone);
    index_add(&rosters_by_id, &roster->id);
    LIST_INSERT_HEAD(&rosters, roster, among_all);
    return roster;
}

void roster_create(uint32_t uid, const struct attach_join *join, const struct recruit *recruits) {
    uint64_t id = service_new_id();
    struct roster *roster = create(id, id, uid, join);
    roster->table_version = service.table_version;
    roster->ranks_left = join->size;
    place_ranks(roster, recruits);
    roster->nodes_unready = roster->node_count;
    records_open_world(roster);
    send_maps(roster);
}

/* Only a link tells if a node dies before it has asked for the ledger, and only its answer tells if
 * it never will ask. */
static void call_roll(struct roster *roster, const struct job *job, uint32_t node) {
    struct error ignored;
    struct link *link = roster->nodes[node].called_on = job_link_to(job, node, &ignored);
    control_notify(link, CONTROL_ROLL_CALL,
                   &(struct control_notice){.job = job->id, .ledger = roster->id});
    links_reach(&job->share->nodes[node]);
}

/* Every surviving node asks, and the first is heeded. */
static void found(const struct control_notice *notice, const uint32_t *ranks, size_t count) {
    const struct job *job = job_find(notice->job);
    if (index_find(&rosters_by_id, notice->ledger) || !ledger_is_live(notice->job, notice->ledger))
        return;
    struct roster *roster = create(notice->ledger, job->id, job->uid, &job->join);
    roster->node_count = job->share->node_count;
    roster->nodes = must_allocate(roster->node_count, sizeof *roster->nodes);
    for (uint32_t node = 0; node < roster->node_count; node++) {
        roster->nodes[node] = (struct node){.id = job->share->nodes[node].id, .ready = true};
        memcpy(roster->nodes[node].host, job->share->nodes[node].host, HOST_NAME_BYTES);
    }
    for (uint32_t rank = 0; rank < job->join.size; rank++) {
        roster->ranks[rank].node = job->seats[rank].node;
        roster->gone[rank] = true;
    }
    for (size_t i = 0; i < count; i++) {
        if (ranks[i] >= job->join.size || !roster->gone[ranks[i]])
            continue;
        roster->gone[ranks[i]] = false;
        roster->nodes[job->seats[ranks[i]].node].ranks_left++;
        roster->ranks_left++;
    }

    /* A node that cannot even be dialed is lost at once, which may end the roster. */
    for (uint32_t node = 0; roster && node < roster->node_count; node++) {
        if (node != job->share->node && roster->nodes[node].ranks_left > 0)
            call_roll(roster, job, node);
        roster = index_find(&rosters_by_id, notice->ledger);
    }
}

const char *roster_host_of_rank(uint32_t uid, const char *name, uint32_t rank) {
    const struct roster *roster;
    LIST_FOREACH (roster, &rosters, among_all)
        if (roster->uid == uid && strcmp(roster->join.job, name) == 0 && rank < roster->join.size &&
            !roster->gone[rank])
            return roster_host_of(roster, rank);
    return NULL;
}

static void note_ready(struct roster *roster, uint32_t node) {
    if (roster->nodes[node].ready)
        return;
    roster->nodes[node].ready = true;
    if (--roster->nodes_unready > 0)
        return;
    for (node = 0; node < roster->node_count; node++)
        control_notify(roster->nodes[node].link, CONTROL_GO,
                       &(struct control_notice){.job = roster->id});
    rollout_to_roster(roster);
}

static void note_gone(struct roster *roster, uint32_t rank, const struct error *why) {
    if (roster->gone[rank])
        return;
    roster->gone[rank] = true;
    roster->ranks_left--;
    roster->nodes[roster->ranks[rank].node].ranks_left--;
    records_end_rank(roster, rank, why);
}

static bool open_group(struct roster *roster, uint32_t node, uint64_t id, const uint32_t *ranks,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ranks[i] >= roster->join.size)
            return false;
    rollout_to_group(roster, records_open_group(roster, node, id, ranks, (uint32_t)count));
    return true;
}

static void refuse_group(struct link *link, const struct control_notice *notice) {
    struct control_notice fault = {.job = notice->job, .group = notice->group};
    error_set(&fault.why, COLLD_ERR_PEER_LOST,
              "the job's ranks on %s are gone; check their output, then shrink or restart the job",
              service.card.node.host);
    control_notify(link, CONTROL_FAULT, &fault);
}

static void lose_node(struct roster *roster, uint32_t node, const struct error *why) {
    for (uint32_t rank = 0; roster->nodes[node].ranks_left > 0; rank++) {
        if (roster->gone[rank] || roster->ranks[rank].node != node)
            continue;
        struct error named;
        error_set(&named, why->status, "lost rank %u: %s", rank, why->text);
        note_gone(roster, rank, &named);
    }
    rollout_lose_node(roster, node);
    note_ready(roster, node);
}

static void note_missed(struct roster *roster, uint32_t node) {
    struct error why;
    roster->nodes[node].called_on = NULL;
    error_set(&why, COLLD_ERR_PEER_LOST, "%s was lost during the shrink; shrink again",
              roster->nodes[node].host);
    lose_node(roster, node, &why);
}

bool roster_receive(struct link *link, uint32_t kind, const struct control_notice *notice,
                    const uint32_t *ranks, size_t rank_count) {
    if (kind == CONTROL_FOUND)
        found(notice, ranks, rank_count);
    struct roster *roster = index_find(&rosters_by_id, notice->ledger);
    uint32_t node = roster ? find_node(roster, link) : 0;
    if (!roster || node == roster->node_count) {
        if (kind == CONTROL_GROUP_OPEN)
            refuse_group(link, notice);
        return true;
    }
    if (!roster->nodes[node].link)
        roster->nodes[node].link = link;
    roster->nodes[node].called_on = NULL;

    if (kind == CONTROL_READY)
        note_ready(roster, node);
    else if (kind == CONTROL_GROUP_OPEN)
        return open_group(roster, node, notice->group, ranks, rank_count);
    else if (kind == CONTROL_GROUP_END)
        records_end_group(roster, notice);
    else if (kind == CONTROL_GROUP_WATCH)
        records_watch_group(roster, node, notice->group);
    else if (kind == CONTROL_MISSED)
        note_missed(roster, node);
    else if (kind == CONTROL_HELD)
        rollout_take_answer(roster, notice);
    else if (kind == CONTROL_GROUP_OVERDUE)
        records_ask_who_is_late(roster, notice);
    else if (kind == CONTROL_RANK_GONE && notice->rank < roster->join.size)
        note_gone(roster, notice->rank, &notice->why);
    else if (kind != CONTROL_FOUND)
        return false;
    if (roster->ranks_left == 0)
        destroy(roster);
    return true;
}

bool rosters_exist(void) {
    return !LIST_EMPTY(&rosters);
}

void rosters_link_broken(struct link *link) {
    for (struct roster *roster = LIST_FIRST(&rosters), *next; roster; roster = next) {
        next = LIST_NEXT(roster, among_all);
        for (uint32_t node = 0; node < roster->node_count; node++) {
            if (roster->nodes[node].link == link)
                roster->nodes[node].link = NULL;
            if (roster->nodes[node].called_on == link)
                note_missed(roster, node);
        }
        if (roster->ranks_left == 0)
            destroy(roster);
    }
}

void rosters_lose_node(uint64_t id, const struct error *why) {
    for (struct roster *roster = LIST_FIRST(&rosters), *next; roster; roster = next) {
        next = LIST_NEXT(roster, among_all);
        for (uint32_t node = 0; node < roster->node_count; node++)
            if (roster->nodes[node].id == id)
                lose_node(roster, node, why);
        if (roster->ranks_left == 0)
            destroy(roster);
    }
}

void rosters_visit(void (*visit)(struct roster *roster)) {
    struct roster *roster;
    LIST_FOREACH (roster, &rosters, among_all)
        visit(roster);
}

void rosters_clear(void) {
    for (struct roster *roster; (roster = index_any(&rosters_by_id));)
        destroy(roster);
}
