/* An actor is one party at a group's board: a member, or one of the daemon's lanes. It follows the
 * calls in order and does whatever work on their chunks is open to it.
 *
 * Work on a private buffer falls to its owner. All other work on a chunk is one task for filling
 * and one for draining, and falls to whoever claims it first. The inputs of a reduction are folded
 * in rank order, in turns: each member with a private input takes one, and folds the reachable
 * inputs up to the next such member along with its own. So who works never changes the result.
 *
 * One thread at a time may use an actor. */
#pragma once

#include "colls/local/transfer.h"

/* A call that an actor has open. */
struct open_call {
    struct call call;
    uint64_t passed; /* The actor has no more interest in chunks before this one. */
    bool warm;
};

struct actor {
    struct venue venue;
    struct hands hands;

    uint64_t finished; /* Operations before this one are over for the actor. */
    uint64_t opened;   /* Those from `finished` up to this one are in `calls`. */
    uint32_t arrived;  /* Members known to have posted operation `opened`. */
    struct open_call calls[RING_ENTRIES];

    /* For each slot, one more than the last ticket on which the actor did its own part. */
    uint64_t did[SIDES][MAX_SLOTS];

    /* For a lane: */
    uint32_t lane;
    uint64_t exchanging; /* A bit for each slot. */
    void (*start_exchange)(struct actor *actor, const struct chunk *chunk);
};

enum effort {
    EFFORT_LIGHT, /* Only what costs less than waking another thread for it. */
    EFFORT_FULL,
};

enum outcome {
    OUTCOME_IDLE,
    OUTCOME_DECLINED, /* There is work, but it is not light. */
    OUTCOME_WORKED,
};

/* `member` is NOBODY for a lane. Returns false if memory runs out. */
bool actor_init(struct actor *actor, const struct venue *venue, uint32_t member);
void actor_fini(struct actor *actor);

/* Whether every member has posted operation `opened`, or a later one in its place. */
bool actor_can_open(struct actor *actor);

static inline struct call *actor_call(struct actor *actor, uint64_t operation) {
    return &actor->calls[operation % RING_ENTRIES].call;
}

/* Opens operation `opened`, whose recipe the caller has put in actor_call. */
colld_status actor_open(struct actor *actor, uint8_t *const own[SIDES], struct error *error);

/* These two let a member with nothing open finish operation `opened` without opening it. That must
 * be a call of equal blocks, and direct, unless the member has no output and its input is staged.
 *
 * The first gives the members whose entries it needs. Once a call has failed on any member, that is
 * all of them, so that it does not run on past the failure. */
struct members actor_awaited(const struct actor *actor, const struct recipe *recipe,
                             bool has_output);

/* Once those have posted. Returns false, having done nothing, if their signatures differ. */
bool actor_run_unopened(struct actor *actor, const struct recipe *recipe, struct members awaited,
                        struct operand output, bool has_output);

/* Does a bounded amount of work on the open operations before `end`, and advances `finished`. */
enum outcome actor_work(struct actor *actor, uint64_t end, enum effort effort);

/* For a lane, once the plans of a chunk given to start_exchange have run. */
void actor_end_exchange(struct actor *actor, const struct chunk *chunk);

/* Makes a lane forget the operations before this one, as far as none has an exchange running. */
void actor_skip_to(struct actor *actor, uint64_t operation);

/* Whether a lane has begun the exchange of a chunk, or has no exchange to come for it. */
bool actor_has_begun(struct actor *actor, uint64_t operation, uint64_t chunk);
