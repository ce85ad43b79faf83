/* A rank's journal: its recent calls, for `colldctl why`, `top` and `trace`. It lies in the hall,
 * and only that rank writes it. A reader may see a record that is half written, or any bytes at
 * all, and must check what it uses. */
#pragma once

#include "proto/collective.h"

#include <stdalign.h>
#include <stdatomic.h>

enum { JOURNAL_RECORDS = 1024 };

/* What a record is of: an `enum collective`, or one of these. */
enum { CALL_SEND = COLLECTIVES, CALL_RECV, CALL_FENCE, CALL_KINDS };

#define NO_PEER UINT32_MAX
#define NODE_LOCAL UINT16_MAX /* The call stayed on one node. */

enum record_flag {
    RECORD_CAME_LAST = 1, /* Of the group's ranks on this node. */
    RECORD_FAILED = 2,
};

struct journal_record {
    uint64_t began;     /* In journal_ticks. 0 for no record. */
    uint64_t ended;     /* 0 while the call runs. */
    uint64_t group;     /* Its id. */
    uint64_t number;    /* From 0: the operation of a collective or a fence. A message's tag. */
    uint64_t bytes;     /* Of this rank's larger buffer. */
    uint32_t peer;      /* A message's other end, in the group. NO_PEER if any will do. */
    uint16_t algorithm; /* A collective's, in the catalogue. Set when the call ends. */
    uint8_t call;
    uint8_t flags;
};

struct journal {
    /* Record n is at n % JOURNAL_RECORDS. The count is raised after a record is begun. */
    alignas(2 * CACHE_LINE) _Atomic uint64_t count;
    uint64_t bytes; /* Of all of them. */
    /* The call in which a thread last went to sleep, for as long as that thread waits. */
    struct journal_record awaited;
    struct journal_record records[JOURNAL_RECORDS];
};

/* The processor's own clock, which costs a third of now_ns. It is the same for a whole node. */
static inline uint64_t journal_ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return now_ns();
#endif
}

/* Returns the record's place, for journal_find. */
static inline uint64_t journal_begin(struct journal *journal, const struct journal_record *record) {
    uint64_t place = atomic_load_explicit(&journal->count, memory_order_relaxed);
    journal->records[place % JOURNAL_RECORDS] = *record;
    journal->bytes += record->bytes;
    atomic_store_explicit(&journal->count, place + 1, memory_order_release);
    return place;
}

/* NULL if a later record has taken its place. */
static inline struct journal_record *journal_find(struct journal *journal, uint64_t place) {
    uint64_t count = atomic_load_explicit(&journal->count, memory_order_relaxed);
    return count - place <= JOURNAL_RECORDS ? &journal->records[place % JOURNAL_RECORDS] : NULL;
}
