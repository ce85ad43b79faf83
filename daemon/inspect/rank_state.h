/* What each of a job's ranks is doing, as its own node sees it. */
#pragma once

#include "daemon/inspect/clock.h"
#include "daemon/job.h"
#include "proto/excerpt.h"

#include <event2/buffer.h>

/* The daemon knows of these calls by itself. */
enum { CALL_AGREE = CALL_KINDS, CALL_SHRINK, CALLS_OBSERVED };

enum process {
    PROCESS_UNHEARD, /* Its node has not answered. */
    PROCESS_GONE,
    PROCESS_HIDDEN, /* From the daemon, in /proc. */
    PROCESS_RUNNING,
    PROCESS_SLEEPING,
    PROCESS_IN_KERNEL,
    PROCESS_STOPPED,
    PROCESS_DEBUGGED,
    PROCESS_STATES
};

struct observed_call {
    uint64_t age_ns; /* 0 for no call. */
    uint64_t group;
    uint64_t number; /* As in a journal. Councils are numbered too. */
    uint64_t call;
};

struct rank_state {
    uint32_t rank;
    int32_t pid;
    uint32_t process;
    uint32_t is_blocked; /* It does nothing else until `open` ends. */
    struct observed_call last;
    struct observed_call open; /* The one that it waits for. */
    uint32_t peer;             /* Of an open message, in the world, or NO_PEER. */
    uint32_t group_size;
};

/* Only whether it sleeps in a call, and which. That is cheap enough to ask all the time. */
struct observed_call rank_sleeps_in(const struct job *job, uint32_t local_rank,
                                    const struct clock *clock);

void rank_states_write(const struct job *job, struct evbuffer *out);

/* Never 0, and the same for all ranks that wait together. */
uint64_t wait_key(const struct observed_call *call, uint32_t rank);

static inline bool process_is_stopped(enum process process) {
    return process == PROCESS_STOPPED || process == PROCESS_DEBUGGED;
}
