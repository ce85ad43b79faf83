#include "tests/fuzz/data_plane.h"

#include "colls/algorithms/catalogue.h"
#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/exchange.h"
#include "daemon/lane/lane_group.h"
#include "daemon/lane/lane_job.h"
#include "daemon/lane/mail.h"
#include "daemon/lane/relay.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/wire.h"

#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_PLANE_LANES = 2, MAX_ROUNDS = 48 };

static struct {
    struct event_base *base;
    int command_fd;
    struct budget budget;
    uint32_t size;
    struct seat seats[MAX_PLANE_RANKS];
    uint32_t node_count;
    struct group_share *groups[MAX_PLANE_NODES];
    uint32_t lanes_per_node;
    uint32_t lane_count;
    struct lane *lanes[MAX_PLANE_NODES * MAX_PLANE_LANES];
} plane;

static uint64_t node_id(uint32_t node) {
    return node + 1;
}

static void on_needs_peer(const struct node_info *node) {
    struct card card = {*node, .lane_count = plane.lanes_per_node};
    for (uint32_t i = 0; i < plane.lane_count; i++)
        if (node_id(i / plane.lanes_per_node) == node->id)
            wire_address(plane.lanes[i], &card);
    for (uint32_t i = 0; i < plane.lane_count; i++)
        courier_meet_peer(plane.lanes[i], &card);
}

static void on_group_failed(uint64_t job, uint64_t group, uint64_t operation,
                            const struct error *why) {
    assert(job == PLANE_JOB && group == 0 && why->status != COLLD_OK);
    for (uint32_t node = 0; node < plane.node_count; node++)
        charter_fail(&plane.groups[node]->charter, operation, why);
}

static void place_ranks(struct tape *tape, uint32_t *local_ranks) {
    plane.size = 1 + (1 + tape_byte(tape)) % MAX_PLANE_RANKS;
    plane.node_count = 0;
    for (uint32_t rank = 0; rank < plane.size; rank++) {
        uint32_t last = MIN(plane.node_count, MAX_PLANE_NODES - 1U);
        uint32_t node = last - tape_below(tape, last + 1);
        plane.seats[rank] = (struct seat){rank, node, .local_rank = local_ranks[node]++};
        plane.node_count = MAX(plane.node_count, node + 1);
    }
}

static int next_of_family(int algorithm, enum family family) {
    do
        algorithm = (algorithm + 1) % algorithm_count();
    while (algorithm_family(algorithm) != family);
    return algorithm;
}

/* Each collective gets the first algorithm of its family after the one in `wish`. */
static void choose(struct charter_head *head, struct choice wish) {
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        const struct collective_info *info = &collectives[collective];
        int algorithm = next_of_family(wish.algorithm, info->family);
        for (int ordered = 0; ordered < 2; ordered++) {
            struct situation situation = {
                (int)head->participants[choice_grouping(&wish, collective, ordered)], ordered,
                info->sizes == SIZES_PRIVATE};
            struct choice *choice = head->editions[0].choices.ranges[collective][ordered];
            *choice = wish;
            choice->algorithm = algorithm_resolve(algorithm, situation);
        }
    }
}

static struct choice pick_choice(struct tape *tape) {
    struct choice choice = {.max_bytes = UINT64_MAX};
    choice.algorithm = tape_byte(tape);
    choice.radix = 2 + tape_below(tape, 4);
    choice.flat = tape_below(tape, 2);
    choice.chunk_bytes = MIN_CHUNK_BYTES << tape_below(tape, 10);
    return choice;
}

static struct group_share *create_group(uint32_t node, uint32_t local_ranks) {
    struct job_share *job =
        must(job_share_create(plane.size, plane.node_count, local_ranks, plane.lanes_per_node));
    job->id = PLANE_JOB;
    job->node = node;
    job->budget = &plane.budget;
    for (uint32_t i = 0; i < plane.node_count; i++)
        job->nodes[i].id = node_id(i);

    int charter_fd, board_fd;
    struct group_share *group =
        must(group_share_create(job, plane.seats, plane.size, &charter_fd, &board_fd));
    group->charter.head->lanes = plane.lanes_per_node;
    group->charter.head->cache_bytes = 32 * KIB;
    close(charter_fd);
    close(board_fd);
    job_share_release(job);
    return group;
}

static struct lane_job *job_of(const struct lane *lane) {
    return index_find(&lane->jobs, PLANE_JOB);
}

static struct lane_group *group_of(const struct lane *lane) {
    return index_any(&job_of(lane)->groups);
}

static void add_lane(struct group_share *group, uint32_t index) {
    struct lane *lane = plane.lanes[plane.lane_count++] = must_allocate(1, sizeof *lane);
    lane_init(lane, index, plane.command_fd);
    lane->connect_seconds = 3600; /* An input ends long before, so no peer is lost. */
    lane_job_add(lane, group->job);
    lane_group_add(job_of(lane), group);
}

uint32_t data_plane_start(struct tape *tape) {
    static const struct lane_handlers handlers = {on_needs_peer, NULL, on_group_failed};
    if (!plane.base) {
        plane.base = event_base_new();
        plane.command_fd = eventfd(0, 0);
    }
    mail_start(plane.base, &handlers);

    uint32_t local_ranks[MAX_PLANE_NODES] = {0};
    struct choice choice = pick_choice(tape);
    plane.lanes_per_node = 1 + tape_below(tape, MAX_PLANE_LANES);
    place_ranks(tape, local_ranks);
    for (uint32_t node = 0; node < plane.node_count; node++) {
        plane.groups[node] = create_group(node, local_ranks[node]);
        choose(plane.groups[node]->charter.head, choice);
        for (uint32_t index = 0; index < plane.lanes_per_node; index++)
            add_lane(plane.groups[node], index);
    }
    return plane.size;
}

void data_plane_stop(void) {
    for (; plane.lane_count > 0; plane.lane_count--) {
        struct lane *lane = plane.lanes[plane.lane_count - 1];
        lane_group_remove(group_of(lane));
        lane_job_remove(job_of(lane));
        courier_drop_all_peers(lane);
        lane_fini(lane);
        free(lane);
    }
    for (uint32_t node = 0; node < plane.node_count; node++)
        group_share_release(plane.groups[node]);
    mail_stop();
    assert(plane.budget.spent == 0 && !wire_peek(0));
}

struct group_share *data_plane_group(uint32_t rank) {
    return plane.groups[plane.seats[rank].node];
}

static struct lane *pick_lane(struct tape *tape) {
    return plane.lanes[tape_below(tape, plane.lane_count)];
}

static bool deliver(const struct packet *packet) {
    if (!packet)
        return false;
    packet->to->received(packet->to, &packet->header, sizeof packet->header, packet->data,
                         packet->bytes);
    wire_retire(packet);
    return true;
}

static bool poll_lanes(void) {
    bool worked = false;
    for (uint32_t i = 0; i < plane.lane_count; i++) {
        worked |= lane_group_poll(group_of(plane.lanes[i]));
        worked |= relays_poll(plane.lanes[i]);
    }
    return worked;
}

static void run_lanes(void) {
    for (int round = 0; round < MAX_ROUNDS && poll_lanes(); round++)
        continue;
    event_base_loop(plane.base, EVLOOP_NONBLOCK);
}

void data_plane_settle(void) {
    for (int round = 0; round < MAX_ROUNDS / 8; round++) {
        run_lanes();
        if (!wire_peek(0))
            return;
        while (deliver(wire_peek(0)))
            continue;
    }
}

void data_plane_poll(struct tape *tape) {
    struct lane *lane = pick_lane(tape);
    event_base_loop(lane->base, EVLOOP_NONBLOCK);
    lane_group_poll(group_of(lane));
    relays_poll(lane);
}

void data_plane_deliver(struct tape *tape) {
    deliver(wire_peek(tape_byte(tape)));
}

void data_plane_run(struct tape *tape) {
    if (tape_below(tape, 2))
        run_lanes();
    else
        data_plane_settle();
}

void data_plane_tick(struct tape *tape) {
    struct lane *lane = pick_lane(tape);
    exchanges_probe_slow(lane);
    relays_unwatch_idle(lane);
}

void data_plane_drop_peer(struct tape *tape) {
    struct lane *lane = pick_lane(tape);
    courier_drop_peer(lane, node_id(tape_below(tape, plane.node_count)));
}
