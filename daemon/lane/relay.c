#include "daemon/lane/relay.h"

#include "colls/local/stretch.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/lane_job.h"
#include "daemon/lane/mail.h"

#include <string.h>

/* That one job may have queued in UCX, in front of other jobs' messages. */
#define MOST_BYTES_IN_FLIGHT MIB
/* Smaller than the ring, so that a writer can fill one part while another travels. */
#define BATCH_BYTES (RING_BYTES / 2)

enum { BATCH_SEGMENTS = 128 };

/* A pipe with its other end on another node. */
struct mirror {
    uint64_t number;
    uint64_t far_key;  /* For one that comes in: see far_key. */
    struct pipe *pipe; /* NULL if one that comes in could not be made. */
    uint32_t node;
    uint32_t local_rank; /* Of the rank at this end. */
    bool queued;
    STAILQ_ENTRY(mirror) in_route;

    uint64_t moved; /* Bytes that were sent, or have come. */
    uint64_t end;   /* Of the furthest that have come. UCX promises no order. */
    bool owes_receipt;
    bool is_urgent;
    bool closed;
};

/* The mirrors that have something for one node. */
struct route {
    STAILQ_HEAD(, mirror) queue;
    STAILQ_ENTRY(route) in_relay;
};

struct relay {
    struct lane_job *job;
    struct pipe_yard yard;
    struct index by_number;
    struct index by_far_key;
    STAILQ_HEAD(, route) busy_routes;
    size_t bytes_in_flight;
    bool closed;

    bool watched;
    bool worked; /* Since idle relays were last dropped from the watch. */
    LIST_ENTRY(relay) among_watched;
    struct route routes[];
};

static struct relay *relay_of(struct lane_job *job) {
    if (job->relay)
        return job->relay;
    const struct job_share *share = job->share;
    struct relay *relay =
        must_allocate(1, sizeof *relay + share->node_count * sizeof(struct route));
    relay->job = job;
    relay->yard = pipe_yard(share->heap_fd, share->size, share->local_ranks);
    relay->yard.view.budget = share->budget;
    STAILQ_INIT(&relay->busy_routes);
    for (uint32_t node = 0; node < share->node_count; node++)
        STAILQ_INIT(&relay->routes[node].queue);
    return job->relay = relay;
}

static void set_watched(struct relay *relay, bool watched) {
    struct lane *lane = relay->job->lane;
    relay->watched = watched;
    if (watched)
        LIST_INSERT_HEAD(&lane->relays, relay, among_watched);
    else
        LIST_REMOVE(relay, among_watched);
    hall_set_watched(relay->job->share->hall, lane->index, PIPES_INDEX, watched);
}

void relay_watch(struct lane_job *job) {
    struct relay *relay = relay_of(job);
    if (!relay->watched && !relay->closed)
        set_watched(relay, true);
}

/* No group can be told apart in a pipe's stream, so all are failed. */
static void fail_job(const struct relay *relay) {
    const struct lane_job *job = relay->job;
    struct error why;
    error_set(&why, COLLD_ERR_RESOURCE,
              "the daemon on %s has no room for another pair of ranks that exchange messages; a "
              "job can have %d on a node, and a user 16 TiB of mappings",
              job->share->nodes[job->share->node].host, MAX_PIPES);
    for (uint32_t index = 0; index < job->index_end; index++)
        if (job->by_index[index] && !job->by_index[index]->share->charter.head->broken)
            mail_group_failed(job->id, job->by_index[index]->id, 0, &why);
}

static void enqueue(struct relay *relay, struct mirror *mirror) {
    struct route *route = &relay->routes[mirror->node];
    if (mirror->queued)
        return;
    if (STAILQ_EMPTY(&route->queue))
        STAILQ_INSERT_TAIL(&relay->busy_routes, route, in_relay);
    STAILQ_INSERT_TAIL(&route->queue, mirror, in_route);
    mirror->queued = true;
}

/* Sending */

static uint32_t read_field(const uint32_t *field) {
    return *(const volatile uint32_t *)field;
}

/* Returns NULL if the pipe's maker has written nonsense. */
static struct mirror *adopt_outgoing(struct relay *relay, struct pipe *pipe, uint32_t number) {
    const struct job_share *share = relay->job->share;
    struct mirror draft = {number, .pipe = pipe, .node = read_field(&pipe->target_node),
                           .local_rank = read_field(&pipe->source_local_rank)};
    if (draft.node >= share->node_count || draft.node == share->node)
        return NULL;
    struct mirror *mirror = must_allocate(1, sizeof *mirror);
    *mirror = draft;
    index_add(&relay->by_number, &mirror->number);
    return mirror;
}

/* An honest stack has no pipe twice, and so no more than there are. */
static bool take_news(struct relay *relay) {
    struct news *news = &relay->job->share->hall->lane_news[relay->job->lane->index];
    if (atomic_load(&news->top) == 0)
        return false;
    uint32_t number = atomic_exchange(&news->top, 0);
    for (uint32_t seen = 0, highest = number; number != 0 && seen < highest; seen++) {
        struct pipe *pipe = pipe_find(&relay->yard, number);
        if (!pipe) {
            fail_job(relay);
            break;
        }
        struct mirror *mirror = index_find(&relay->by_number, number);
        if (mirror || (mirror = adopt_outgoing(relay, pipe, number)))
            enqueue(relay, mirror);
        number = pipe_unlist(pipe, FOR_LANE);
        highest = MAX(highest, number);
    }
    return true;
}

struct batch {
    struct segment segments[BATCH_SEGMENTS];
    size_t count;
    struct extents *data;
};

static void add_segment(struct batch *batch, struct segment segment) {
    batch->segments[batch->count] = segment;
    extents_add(batch->data,
                (struct extent){(uint8_t *)&batch->segments[batch->count++], sizeof segment});
}

static void add_report(struct batch *batch, struct mirror *mirror) {
    uint64_t delivered = mirror->moved == mirror->end ? mirror->end : 0;
    add_segment(batch, (struct segment){.kind = SEGMENT_REPORT,
                                        .pipe = (uint32_t)mirror->far_key,
                                        .position = mirror->pipe ? mirror->pipe->taken : 0,
                                        .delivered = mirror->closed ? UINT64_MAX : delivered});
}

/* Returns whether that was all that the pipe has. */
static bool add_data(struct batch *batch, struct mirror *mirror) {
    struct pipe *pipe = mirror->pipe;
    /* In this order, since a request is for all that was written before it. */
    bool wants_receipt = atomic_load(&pipe->wants_receipt);
    uint64_t waiting = atomic_load(&pipe->written) - mirror->moved;
    if (waiting > RING_BYTES) /* Nonsense, which would keep the lane sending for ever. */
        return true;
    size_t bytes = MIN(waiting, BATCH_BYTES - batch->data->bytes);
    if (bytes == 0 && !wants_receipt)
        return true;
    add_segment(batch, (struct segment){.kind = wants_receipt ? SEGMENT_REGISTERED : SEGMENT_DATA,
                                        .is_urgent = atomic_load(&pipe->urgent) > mirror->moved,
                                        .pipe = (uint32_t)mirror->number,
                                        .source = read_field(&pipe->source),
                                        .target_local_rank = read_field(&pipe->target_local_rank),
                                        .position = mirror->moved,
                                        .bytes = bytes});
    struct stretch stretch = pipe_stretch(pipe, mirror->moved, bytes);
    for (size_t part = 0; part < ARRAY_LEN(stretch.data); part++)
        extents_add(batch->data, (struct extent){stretch.data[part], stretch.bytes[part]});
    mirror->moved += bytes;
    return bytes == waiting;
}

struct flight {
    struct receipt receipt;
    struct lane_job *job;
    size_t bytes;
};

static void on_landed(struct receipt *receipt, bool sent) {
    (void)sent; /* If not, the node is lost, and the groups that span it fail. */
    struct flight *flight = (struct flight *)receipt;
    struct relay *relay = flight->job->relay;
    relay->bytes_in_flight -= flight->bytes;
    if (!STAILQ_EMPTY(&relay->busy_routes))
        relay_watch(flight->job);
    lane_job_release(flight->job);
    free(flight);
}

/* Routes take turns, and so do the mirrors of a route. */
static void send_batch(struct relay *relay) {
    struct lane_job *job = relay->job;
    struct route *route = STAILQ_FIRST(&relay->busy_routes);
    struct batch batch;
    batch.count = 0;
    batch.data = &job->lane->spare[0];
    extents_clear(batch.data);
    while (!STAILQ_EMPTY(&route->queue) && batch.count < BATCH_SEGMENTS &&
           batch.data->bytes < BATCH_BYTES) {
        struct mirror *mirror = STAILQ_FIRST(&route->queue);
        STAILQ_REMOVE_HEAD(&route->queue, in_route);
        if (mirror->far_key)
            add_report(&batch, mirror);
        mirror->queued = !mirror->far_key && !add_data(&batch, mirror);
        if (mirror->queued)
            STAILQ_INSERT_TAIL(&route->queue, mirror, in_route);
    }
    STAILQ_REMOVE_HEAD(&relay->busy_routes, in_relay);
    if (!STAILQ_EMPTY(&route->queue))
        STAILQ_INSERT_TAIL(&relay->busy_routes, route, in_relay);
    if (batch.count == 0)
        return;

    struct flight *flight = must_allocate(1, sizeof *flight);
    *flight = (struct flight){{on_landed}, job, sizeof(struct header) + batch.data->bytes};
    relay->bytes_in_flight += flight->bytes;
    job->references++;
    courier_send_segments(job, (uint32_t)(route - relay->routes), batch.data, &flight->receipt);
}

static bool poll(struct relay *relay) {
    bool worked = take_news(relay);
    if (!STAILQ_EMPTY(&relay->busy_routes) && relay->bytes_in_flight < MOST_BYTES_IN_FLIGHT) {
        send_batch(relay);
        worked = true;
    }
    if (worked) {
        relay->worked = true;
        lane_job_note_work(relay->job);
    }
    return worked;
}

bool relays_poll(struct lane *lane) {
    bool worked = false;
    struct relay *relay;
    LIST_FOREACH (relay, &lane->relays, among_watched)
        worked |= poll(relay);
    return worked;
}

bool relays_are_awaited(const struct lane *lane) {
    const struct relay *relay;
    LIST_FOREACH (relay, &lane->relays, among_watched)
        if (hall_has_sleepers(relay->job->share->hall))
            return true;
    return false;
}

bool relays_unwatch_idle(struct lane *lane) {
    for (struct relay *relay = LIST_FIRST(&lane->relays), *next; relay; relay = next) {
        next = LIST_NEXT(relay, among_watched);
        if (!relay->worked) {
            set_watched(relay, false);
            if (poll(relay))
                relay_watch(relay->job);
        }
        relay->worked = false;
    }
    return LIST_EMPTY(&lane->relays);
}

/* Receiving */

static uint64_t far_key(uint32_t node, uint32_t far_number) {
    return (uint64_t)(node + 1) << 32 | far_number;
}

static struct mirror *mirror_with(uint64_t *far_key) {
    return far_key ? (struct mirror *)((char *)far_key - offsetof(struct mirror, far_key)) : NULL;
}

static struct mirror *add_incoming(struct relay *relay, uint32_t node,
                                   const struct segment *segment) {
    struct mirror *mirror = must_allocate(1, sizeof *mirror);
    mirror->number = atomic_fetch_add(&relay->job->share->hall->pipe_count, 1) + 1;
    mirror->far_key = far_key(node, segment->pipe);
    mirror->node = node;
    mirror->local_rank = segment->target_local_rank;
    index_add(&relay->by_far_key, &mirror->far_key);
    if (!index_find(&relay->by_number, mirror->number))
        mirror->pipe = pipe_find(&relay->yard, (uint32_t)mirror->number);
    if (mirror->pipe) {
        mirror->pipe->source = segment->source;
        mirror->pipe->lane = relay->job->lane->index;
        index_add(&relay->by_number, &mirror->number);
    }
    return mirror;
}

static void take_data(struct relay *relay, uint32_t node, const struct segment *segment,
                      const uint8_t *data) {
    struct mirror *mirror =
        mirror_with(index_find(&relay->by_far_key, far_key(node, segment->pipe)));
    if (!mirror)
        mirror = add_incoming(relay, node, segment);
    if (!mirror->pipe) {
        fail_job(relay);
        return;
    }
    stretch_write(pipe_stretch(mirror->pipe, segment->position, segment->bytes), data);
    mirror->moved += segment->bytes;
    mirror->end = MAX(mirror->end, segment->position + segment->bytes);
    mirror->owes_receipt |= segment->kind == SEGMENT_REGISTERED;
    mirror->is_urgent |= segment->is_urgent;
    if (mirror->moved != mirror->end)
        return;

    atomic_store_explicit(&mirror->pipe->written, mirror->end, memory_order_release);
    hall_tell_reader(relay->job->share->hall, mirror->pipe, (uint32_t)mirror->number,
                     mirror->local_rank, mirror->is_urgent);
    if (mirror->owes_receipt)
        enqueue(relay, mirror);
    mirror->owes_receipt = mirror->is_urgent = false;
}

static void take_report(struct relay *relay, const struct segment *segment) {
    const struct mirror *mirror = index_find(&relay->by_number, segment->pipe);
    if (!mirror || mirror->far_key)
        return;
    struct pipe *pipe = mirror->pipe;
    pipe->taken = MAX(pipe->taken + 0, segment->position);
    pipe->delivered = MAX(pipe->delivered + 0, segment->delivered);
    hall_tell_writer(relay->job->share->hall, pipe, mirror->local_rank);
}

void relay_receive(struct lane_job *job, uint32_t node, const uint8_t *data, size_t bytes) {
    struct relay *relay = relay_of(job);
    struct segment segment;
    for (size_t at = 0; range_fits(at, sizeof segment, bytes); at += segment.bytes) {
        memcpy(&segment, data + at, sizeof segment);
        at += sizeof segment;
        if (!range_fits(at, segment.bytes, bytes) || segment.bytes > RING_BYTES ||
            segment.pipe > MAX_PIPES)
            break;
        if (segment.kind == SEGMENT_REPORT)
            take_report(relay, &segment);
        else if (segment.target_local_rank < job->share->local_ranks)
            take_data(relay, node, &segment, data + at);
    }
    /* An answer is likely, and then needs no summons. */
    relay->worked = true;
    lane_job_note_work(job);
    relay_watch(job);
}

/* Ending */

void relay_close(struct lane_job *job) {
    struct relay *relay = job->relay;
    if (!relay)
        return;
    if (relay->watched)
        set_watched(relay, false);
    relay->closed = true;

    /* What its ranks have left unsent, they did not wait for. */
    STAILQ_INIT(&relay->busy_routes);
    for (uint32_t node = 0; node < job->share->node_count; node++)
        STAILQ_INIT(&relay->routes[node].queue);
    for (struct mirror *mirror; (mirror = mirror_with(index_any(&relay->by_far_key)));) {
        index_remove(&relay->by_far_key, &mirror->far_key);
        mirror->closed = true;
        mirror->queued = false;
        if (mirror->pipe)
            enqueue(relay, mirror);
        else
            free(mirror);
    }
    while (!STAILQ_EMPTY(&relay->busy_routes))
        send_batch(relay);
}

void relay_destroy(struct relay *relay) {
    if (!relay)
        return;
    for (struct mirror *mirror; (mirror = index_any(&relay->by_number)); free(mirror))
        index_remove(&relay->by_number, &mirror->number);
    heap_view_fini(&relay->yard.view);
    free(relay);
}
