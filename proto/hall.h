/* The hall: the memory through which a job's ranks on one node and the daemon's lanes wake each
 * other. Nobody makes a system call for a party that is awake.
 *
 * Every wake-up is the same handshake. The sleeper announces itself, then looks for work once more.
 * The waker publishes the work, then looks for sleepers. Each has a full fence between the two
 * steps, so at least one of them sees the other. */
#pragma once

#include "proto/journal.h"
#include "proto/limits.h"
#include "proto/pipe.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

/* Stands for the job's pipes, wherever a group's index can. */
enum { PIPES_INDEX = MAX_GROUPS };

struct hall {
    /* One futex serves all ranks, so that one call wakes any set of them. */
    alignas(2 * CACHE_LINE) _Atomic uint32_t bell;
    _Atomic uint32_t sleepers;

    /* Whether the job's ranks outnumber their cores, and whether they and the daemon have one. */
    alignas(2 * CACHE_LINE) _Atomic uint8_t crowded;
    _Atomic uint8_t single_core;

    /* The daemon's sign of life, and how long it may be missed. */
    _Atomic uint32_t pulse;
    _Atomic uint32_t timeout_ms;

    /* Where each lane and each rank last ran: a hint of whose core a waiter is taking. */
    _Atomic int16_t lane_cpus[MAX_LANES];
    _Atomic int16_t rank_cpus[MAX_LOCAL_RANKS];

    /* A bit for each group that a lane is polling, or has been summoned to. */
    alignas(2 * CACHE_LINE) _Atomic uint64_t watched[MAX_LANES][PIPES_INDEX / 64 + 1];

    _Atomic uint32_t pipe_count;
    struct news lane_news[MAX_LANES];
    struct news rank_news[MAX_LOCAL_RANKS];

    /* Where each rank lists the ranks of a group that it asks for. That takes no descriptor and no
     * memory, so the other ranks hear of the group even if this one has run out of both. */
    uint32_t rank_lists[];
};

/* The ranks' journals follow the lists. */
static inline size_t hall_journals_offset(uint32_t size, uint32_t local_ranks) {
    return round_up(sizeof(struct hall) + (size_t)local_ranks * size * sizeof(uint32_t), 4 * KIB);
}

static inline struct journal *hall_journals(struct hall *hall, uint32_t size,
                                            uint32_t local_ranks) {
    return (struct journal *)((uint8_t *)hall + hall_journals_offset(size, local_ranks));
}

static inline size_t hall_bytes(uint32_t size, uint32_t local_ranks) {
    return hall_journals_offset(size, local_ranks) + local_ranks * sizeof(struct journal);
}

static inline uint32_t *hall_rank_list(struct hall *hall, uint32_t size, uint32_t local_rank) {
    return hall->rank_lists + (size_t)local_rank * size;
}

/* Sets of sleepers. Ranks that share a bit cost each other only a needless wake-up. */
#define SLEEPERS_ALL UINT32_MAX

static inline uint32_t sleeper_caller(uint32_t local_rank) {
    return UINT32_C(1) << local_rank % 16;
}

static inline uint32_t sleeper_thread(uint32_t local_rank) {
    return sleeper_caller(local_rank) << 16;
}

static inline uint32_t sleepers_of_rank(uint32_t local_rank) {
    return sleeper_caller(local_rank) | sleeper_thread(local_rank);
}

static inline bool hall_is_crowded(const struct hall *hall) {
    return atomic_load_explicit(&hall->crowded, memory_order_relaxed);
}

static inline int16_t hall_cpu(const _Atomic int16_t *hint) {
    return atomic_load_explicit(hint, memory_order_relaxed);
}

/* Counts from 1, so that 0 is no hint. */
static inline int16_t hall_own_cpu(void) {
    return (int16_t)(sched_getcpu() + 1);
}

/* Writes only a change, since everybody reads the line. */
static inline void hall_note_cpu(_Atomic int16_t *hint) {
    int16_t cpu = hall_own_cpu();
    if (hall_cpu(hint) != cpu)
        atomic_store_explicit(hint, cpu, memory_order_relaxed);
}

static inline uint32_t hall_rings(struct hall *hall) {
    return atomic_load(&hall->bell);
}

/* Asks to be woken. Take hall_rings before this, and look for work after it. */
void hall_announce(struct hall *hall, uint32_t sleeper);

/* Returns at once if the bell has rung since `rings`, and at the latest at `deadline_ns`, which
 * may be UINT64_MAX. */
void hall_sleep(struct hall *hall, uint32_t sleeper, uint32_t rings, uint64_t deadline_ns);

/* Wakes these whether or not they asked for it. */
void hall_ring_always(struct hall *hall, uint32_t sleepers);

static inline bool hall_has_sleepers(struct hall *hall) {
    return atomic_load(&hall->sleepers) != 0;
}

/* Wakes those that asked. A full fence, such as a read-modify-write, must precede it. */
static inline void hall_ring(struct hall *hall, uint32_t sleepers) {
    uint32_t asleep = atomic_load(&hall->sleepers) & sleepers;
    if (asleep)
        hall_ring_always(hall, asleep);
}

/* Makes a lane poll a group, through its eventfd if need be. A full fence must precede it. */
void hall_summon(struct hall *hall, uint32_t lane, uint32_t group_index, int lane_fd);

/* For the lane. After clearing its bit it must poll the group once more. */
void hall_set_watched(struct hall *hall, uint32_t lane, uint32_t group_index, bool watched);

/* After a change of the pipe's `written`. */
void hall_tell_reader(struct hall *hall, struct pipe *pipe, uint32_t number, uint32_t local_rank,
                      bool is_urgent);

/* After a sequentially consistent store to its `taken` or `delivered`. */
void hall_tell_writer(struct hall *hall, struct pipe *pipe, uint32_t local_rank);
