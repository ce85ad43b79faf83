/* colld_agree and colld_shrink. Each call is a council of the group's nodes, which must come to one
 * verdict however many of them die meanwhile. It is single-decree Paxos, in which a ballot is the
 * place of the node that leads it.
 *
 * A node takes part once each of its ranks has called or is gone. It follows the first node that it
 * has not given up on. The leader ASKs all for their VOTEs, and PROPOSEs the verdict that any of
 * them has already accepted, or else the sum of the votes. When all have ACCEPTED, it is DECIDED.
 *
 * A node that is surely dead counts for nothing. One that is only silent may be alive behind a
 * partition, so a leader goes on only if its voters have more ranks than the silent nodes have, or
 * as many and the lowest. */
#pragma once

#include "daemon/group.h"

enum motion { MOTION_AGREE = 1, MOTION_SHRINK = 2 };

/* Returns the socket on which the rank will hear the verdict, or -1 with `why` set. */
int council_enter(struct group *group, uint32_t rank, enum motion motion, bool succeeded,
                  struct error *why);

/* Returns false if the message is malformed. */
bool council_receive(struct link *link, const void *body, size_t bytes);

struct council_wait {
    uint64_t group;
    uint64_t sequence;
    uint64_t since_ns;
    uint32_t motion;
};

/* Whether the rank is waiting for a verdict. */
bool council_holds_rank(const struct job *job, uint32_t local_rank, struct council_wait *wait);

/* Answers the ranks that wait with an error. The councils sit on, for the other nodes. */
void councils_dismiss_ranks(const struct job *job, const struct error *why);

/* After one of the job's ranks has gone, or has freed a group. */
void councils_reconsider(struct job *job);
void councils_link_broken(struct job *job, struct link *link, enum fate fate);
void councils_clear(struct job *job);
