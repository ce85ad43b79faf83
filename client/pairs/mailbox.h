/* Matches a group's messages with its receives. The caller holds the job's lock.
 *
 * A small message travels at once, and waits in the receiver's memory if it has to. A large one is
 * offered, and travels when a receive has accepted it. */
#pragma once

#include "client/pairs/line.h"

struct group;

/* A message or an offer that came before its receive. */
TAILQ_HEAD(letters, letter);

/* A group has one from its first send or receive. */
struct mailbox {
    uint64_t group_id;
    struct group *group;
    TAILQ_HEAD(, colld_request) receives;
    struct letters letters;
    uint64_t sent[]; /* By rank: how many messages. */
};

/* Starts a request whose `pair` describes a send or a receive. It may finish at once. */
void mailbox_start(struct colld_request *request);

packet_fn mailbox_take_packet;

void mailbox_close(struct group *group);
void mailbox_drop_strays(struct job *job);
