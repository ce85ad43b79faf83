/* Finds the deadlocks of ranks that run different records. Labels find those among collectives and
 * fences, but a rank that waits for a message is in no call that another could be compared with.
 *
 * A session with messages therefore has a thread that looks in on it ten times a second. If its
 * rank has waited for one peer's derivative since the last look, it tells that peer in a probe. A
 * peer that has sent nothing more and is itself waiting passes the news on. A probe that comes full
 * circle, or reaches a rank that is in a collective to which the waiters have not come, proves a
 * deadlock. No time limit is involved, so a slow rank is never taken for one.
 *
 * The thread also passes a failure of the user's group on to the session's own groups. */
#pragma once

#include "colld_adjoint.h"

#include <stdatomic.h>

/* What a rank waits for: one of these, or the derivative of a message from that rank. */
enum { AWAITS_NOTHING = -1, AWAITS_COLLECTIVE = -2, AWAITS_OTHER = -3 };

/* The rank writes its counts only between waits, so they hold while `wait` does not change. */
struct watch {
    _Atomic uint64_t wait;        /* A serial number, and below it what is awaited. */
    _Atomic uint64_t collectives; /* That the session has begun. */
    struct watcher *watcher;      /* NULL before the first message. */
};

/* Only one thread writes it, so it needs no locked instruction. */
static inline void count_add(_Atomic uint64_t *count, int amount) {
    uint64_t value = atomic_load_explicit(count, memory_order_relaxed);
    atomic_store_explicit(count, value + (uint64_t)amount, memory_order_release);
}

static inline void watch_begin(struct watch *watch, int awaited) {
    uint64_t serial = (atomic_load_explicit(&watch->wait, memory_order_relaxed) >> 32) + 1;
    atomic_store_explicit(&watch->wait, serial << 32 | (uint32_t)awaited, memory_order_release);
}

static inline void watch_end(struct watch *watch) {
    watch_begin(watch, AWAITS_NOTHING);
}

static inline void watch_begin_collective(struct watch *watch, bool blocks) {
    count_add(&watch->collectives, 1);
    watch_begin(watch, blocks ? AWAITS_COLLECTIVE : AWAITS_OTHER);
}

/* For one that was refused. */
static inline void watch_take_back_collective(struct watch *watch) {
    count_add(&watch->collectives, -1);
}

/* The session has its mail. */
colld_status watch_start(colld_ad *ad);
void watch_stop(colld_ad *ad);
