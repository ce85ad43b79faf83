/* Matches a group's messages with its receives. The caller holds the job's lock.
 *
 * A small message travels at once, and waits in the receiver's memory if it has to. A large one is
 * offered, and travels when a receive has accepted it. */
#pragma once

#include "client/pairs/line.h"

struct group;

/* A message or an offer that came before its receive. */
TAILQ_HEAD(letters, letter);

/* What a mailbox has for one rank. Nobody has to look through it for the sake of another. */
struct correspondent {
    uint64_t sent; /* How many messages. */
    struct pair_call_list receives;
    struct letters letters;
};

/* A group has one from its first send or receive. */
struct mailbox {
    uint64_t group_id;
    struct group *group;
    uint64_t turns;                        /* The receives that have had to wait. */
    struct pair_call_list open_receives;   /* From any rank. */
    struct letters letters;                /* From all ranks, oldest first. */
    struct correspondent correspondents[]; /* By rank. All zeros until it is needed. */
};

/* Starts a request whose `pair` describes a send or a receive. It may finish at once. */
void mailbox_start(struct colld_request *request);

packet_fn mailbox_take_packet;

void mailbox_close(struct group *group);
void mailbox_drop_strays(struct job *job);
