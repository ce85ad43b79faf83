/* A line is this rank's two pipes with one other rank of the job, which may be itself. Nothing here
 * waits. The caller holds the job's lock. */
#pragma once

#include "client/pairs/packet.h"
#include "colls/local/actor.h"
#include "proto/index.h"

#include <sys/queue.h>

struct job;

TAILQ_HEAD(pair_call_list, colld_request);

/* Data to be written as one or more packets. */
struct shipment {
    struct packet packet;
    const uint8_t *data;
    uint64_t bytes; /* Still to be written. */
    bool zeroes_data;

    /* For one that is queued: */
    struct line *line; /* NULL when it is not. */
    void (*shipped)(struct shipment *shipment);
    TAILQ_ENTRY(shipment) in_line;
};

struct line {
    uint64_t rank; /* In the world. */
    bool is_far;
    struct pipe_end {
        struct pipe *pipe;
        uint32_t number;
        uint64_t position;
        uint64_t told; /* What the other side, or the lane, was last told of the position. */
    } out, in;
    uint64_t room_until;
    uint64_t unheeded_bytes; /* Written, or asked for, since the last urgent news. */
    bool stalled;
    unsigned receipts_awaited;
    uint64_t receipt_position;

    TAILQ_HEAD(, shipment) queue;
    struct pair_call_list offering;  /* Sends that wait to be accepted. */
    struct pair_call_list accepting; /* Receives that wait for their data. */
    bool is_writing;
    bool is_unread;
    TAILQ_ENTRY(line) among_writing;
    TAILQ_ENTRY(line) among_unread;
};

struct lines {
    struct pipe_yard yard;
    struct news *news;
    struct index by_rank;
    TAILQ_HEAD(, line) writing; /* With shipments queued, or with packets not yet told of. */
    TAILQ_HEAD(, line) unread;
    struct error loss; /* Why packets were lost, after which no line can be relied on. */
};

void lines_init(struct job *job);
void lines_fini(struct job *job);

/* Returns NULL with `error` set. */
struct line *line_to(struct job *job, uint32_t world_rank, struct error *error);

/* Writes what there is room for, ahead of the queue. Returns whether that was all. */
bool line_write(struct job *job, struct line *line, struct shipment *shipment);

void line_enqueue(struct job *job, struct line *line, struct shipment *shipment);

/* Takes a shipment out of its queue, if it is in one. */
void shipment_cancel(struct shipment *shipment);

/* Works off the queues, and tells the readers of all that has been written. */
enum outcome lines_write(struct job *job, enum effort effort);

static inline bool lines_have_news(const struct lines *lines) {
    return atomic_load(&lines->news->top) != 0 || !TAILQ_EMPTY(&lines->unread);
}

/* With EFFORT_FULL, hands over every packet that had come when it was called. */
typedef void packet_fn(struct job *job, struct line *line, const struct packet *packet,
                       struct stretch data);
enum outcome lines_read(struct job *job, enum effort effort, packet_fn *take);

/* All the node's ranks share the mark that a lane has been summoned to the pipes. One that dies
 * between setting it and waking the lane would stop the messages of the others. */
void lines_remind_lanes(struct job *job);

/* Fails the job, for lack of memory. */
void lines_lose_packet(struct job *job);

/* Between the first two, a far line comes to have a receipt for all that was written before. */
void line_ask_for_receipt(struct job *job, struct line *line);
void line_end_receipt(struct line *line);
bool line_has_receipt(const void *line);
