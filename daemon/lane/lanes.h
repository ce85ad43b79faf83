/* The lanes, as the main thread sees them. A lane is a thread with its own UCX worker. It runs the
 * plans of its share of the chunks, and does the node-local work that no rank is there to do. Lanes
 * share nothing with each other, and lane i talks only to lane i of other daemons.
 *
 * Each function returns when every lane has acted on it. */
#pragma once

#include "daemon/base/node.h"
#include "daemon/lane/share.h"

#include <event2/event.h>

struct transport_settings {
    const char *device;
    bool is_rdma;
    const char *ports;        /* "A-B", or NULL. */
    uint32_t connect_seconds; /* Until a data connection that is not yet made has failed. */
};

/* Run on the main thread. */
struct lane_handlers {
    void (*needs_peer)(const struct node_info *node);
    void (*peer_failed)(uint64_t id, const char *cause);
    void (*group_failed)(uint64_t job, uint64_t group, uint64_t operation, const struct error *why);
};

/* Starts `card->lane_count` lanes and fills in the card's UCX fields. With `transport` NULL they do
 * node-local work only. */
colld_status lanes_start(struct event_base *base, const struct transport_settings *transport,
                         const struct lane_handlers *handlers, struct card *card,
                         struct error *error);
void lanes_stop(void);

/* The lanes take references of their own. Remove a job after its groups. */
void lanes_add_job(struct job_share *job);
void lanes_remove_job(struct job_share *job);
void lanes_add_group(struct group_share *group);
void lanes_remove_groups(struct group_share **groups); /* The list ends with NULL. */

/* Afterwards no lane is still acting on what it read from a charter before. */
void lanes_sync(void);

void lanes_meet_peer(const struct card *card);
void lanes_drop_peer(uint64_t id);

struct traffic {
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t messages_sent;
    uint64_t messages_received;
};

/* With one daemon, or with all since the start if `id` is 0. */
struct traffic lanes_traffic(uint64_t id);
