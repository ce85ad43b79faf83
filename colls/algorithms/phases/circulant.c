#include "colls/algorithms/phases/circulant.h"

#include "colls/algorithms/phases/ring.h"

enum { MAX_SKIPS = 32 };

/* skips[0] is 1 and skips[rounds] is P. */
struct circulant {
    int rounds;
    int skips[MAX_SKIPS];
};

static struct circulant circulant_of(int size) {
    struct circulant graph = {0};
    while (1 << graph.rounds < size)
        graph.rounds++;
    for (int k = graph.rounds, skip = size; k >= 0; k--, skip -= skip / 2)
        graph.skips[k] = skip;
    return graph;
}

void phase_circulant_reduce_scatter(struct builder *b, struct team t) {
    struct circulant graph = circulant_of(t.size);
    for (int k = graph.rounds - 1; k >= 0; k--) {
        int skip = graph.skips[k];
        int count = graph.skips[k + 1] - skip;
        plan_send(b, ring_at(t, +skip), work(t.rank + skip, count));
        plan_recv_reduce(b, ring_at(t, -skip), work(t.rank, count));
    }
}

void phase_circulant_allgather(struct builder *b, struct team t) {
    struct circulant graph = circulant_of(t.size);
    for (int k = 0; k < graph.rounds; k++) {
        int skip = graph.skips[k];
        int count = graph.skips[k + 1] - skip;
        plan_send(b, ring_at(t, -skip), work(t.rank, count));
        plan_recv(b, ring_at(t, +skip), work(t.rank + skip, count));
    }
}

/* The broadcast runs in laps, each of which uses every skip once while the root sends as many new
 * blocks. A block that leaves the root over skip e travels on over larger skips, so in its own lap
 * it reaches the ranks whose greedy sum of skips ends with e: it is their base block. A rank gets
 * the other blocks one lap later, each from a peer that is known to have it by then. */

static int base_block(const struct circulant *graph, int distance) {
    int k = graph->rounds;
    while (distance > 0)
        if (graph->skips[--k] <= distance)
            distance -= graph->skips[k];
    return k;
}

/* Finds a different block for each round. It searches, largest skips first, the sums of skips that
 * lead from the root once round the ring to just before the rank that sends in that round. */
struct search {
    const struct circulant *graph;
    int target;
    unsigned taken; /* A bit for each block. */
    int round;      /* The first that has no block yet. */
    int blocks[MAX_SKIPS];
};

static bool precedes_sender(const struct search *search, int sum, int round) {
    return round <= search->graph->rounds && sum <= search->target - search->graph->skips[round];
}

static void search_from(struct search *search, int sum, int limit, int largest) {
    for (int e = largest; e >= 0 && precedes_sender(search, sum, search->round + 1); e--) {
        int next = sum + search->graph->skips[e];
        if ((search->taken & 1U << e) || next >= limit ||
            !precedes_sender(search, next, search->round))
            continue;
        search_from(search, next, limit, e);
        if (!precedes_sender(search, sum, search->round + 1))
            return;
        limit = next;
        search->taken |= 1U << e;
        search->blocks[search->round++] = e;
    }
}

/* The block that the rank `distance` beyond the root gets over skip k in the first lap. Those of
 * the lap before are negative. */
static int first_lap_block(const struct circulant *graph, int distance, int k) {
    int size = graph->skips[graph->rounds];
    int base = base_block(graph, distance);
    struct search search = {graph, .target = size + distance, .taken = 1U << base};
    search_from(&search, 0, 2 * size, graph->rounds);
    return search.blocks[k] == graph->rounds ? base : search.blocks[k] - graph->rounds;
}

struct schedule {
    struct team team;
    struct circulant graph;
    int blocks;
    int rounds;
};

/* The last block is sent through the whole last lap, so one block more than fills two laps makes
 * exactly three. They take about 1.5 times as long as sending the vector once. */
static struct schedule schedule_for(struct builder *b, struct team t) {
    struct circulant graph = circulant_of(t.size);
    int blocks = 2 * graph.rounds + 1;
    plan_split(b, blocks);
    return (struct schedule){t, graph, blocks, .rounds = blocks - 1 + graph.rounds};
}

static int skip_in(const struct schedule *schedule, int round) {
    return schedule->graph.skips[round % schedule->graph.rounds];
}

/* The block, if any, that `rank` receives in a round of the broadcast. */
static struct run arrival(const struct schedule *schedule, int rank, int round) {
    int distance = modulo(rank - schedule->team.root, schedule->team.size);
    if (distance == 0)
        return work(0, 0);
    int k = round % schedule->graph.rounds;
    int block = round - k + first_lap_block(&schedule->graph, distance, k);
    return work(MIN(block, schedule->blocks - 1), block >= 0);
}

void phase_circulant_bcast(struct builder *b, struct team t) {
    struct schedule schedule = schedule_for(b, t);
    for (int round = 0; round < schedule.rounds; round++) {
        int ahead = ring_at(t, +skip_in(&schedule, round));
        int behind = ring_at(t, -skip_in(&schedule, round));
        plan_send(b, ahead, arrival(&schedule, ahead, round));
        plan_recv(b, behind, arrival(&schedule, t.rank, round));
    }
}

void phase_circulant_reduce(struct builder *b, struct team t) {
    struct schedule schedule = schedule_for(b, t);
    for (int round = schedule.rounds - 1; round >= 0; round--) {
        int ahead = ring_at(t, +skip_in(&schedule, round));
        int behind = ring_at(t, -skip_in(&schedule, round));
        plan_send(b, behind, arrival(&schedule, t.rank, round));
        plan_recv_reduce(b, ahead, arrival(&schedule, ahead, round));
    }
}
