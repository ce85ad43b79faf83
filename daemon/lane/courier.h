/* Carries a lane's messages to other daemons, connecting on first need.
 *
 * Data that may arrive before its chunk has begun must be paid for with credit, which each job has
 * for each node, under a cap for each peer. So a late or greedy job cannot fill a daemon's memory.
 * Out of credit, data is offered instead, and pulled when its chunk begins. That needs no credit,
 * so no job can be starved, and no chunk can wait for credit that later chunks hold. */
#pragma once

#include "daemon/lane/lane.h"

void courier_meet_peer(struct lane *lane, const struct card *card);
void courier_drop_peer(struct lane *lane, uint64_t id);
void courier_drop_all_peers(struct lane *lane);
struct traffic courier_traffic(const struct lane *lane, uint64_t id);

/* Tells a sender that its data is no longer needed, perhaps before courier_send returns. If it was
 * not sent, the group is about to fail. */
struct receipt {
    void (*done)(struct receipt *receipt, bool sent);
};

/* The memory that `data` lists must last until the receipt. Returns false if memory runs out. */
bool courier_send(struct lane_job *job, uint32_t node, const struct header *header,
                  const struct extents *data, struct receipt *receipt);

/* Copies `data`. It needs no credit, since a pipe has a place for it at the other end. */
void courier_send_segments(struct lane_job *job, uint32_t node, const struct extents *data,
                           struct receipt *receipt);

/* A message with no data. */
void courier_signal(struct lane_job *job, uint32_t node, const struct header *header,
                    enum message_kind kind);

/* Counts a message, and deals with credits and pulls. Returns whether it is for an exchange. */
bool courier_receive(struct lane_job *job, const struct header *header, size_t bytes);

/* Once a message has left the stash, or never had to enter it. */
void courier_repay(struct lane_job *job, const struct header *header, size_t bytes);

/* Withdraws a group's offers, from `operation` on. */
void courier_cancel(struct lane_job *job, uint64_t group, uint64_t operation);

/* Gives a finished job's credit back to its peers. */
void courier_settle(struct lane_job *job);
