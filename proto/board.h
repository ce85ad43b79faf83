/* The board: the memory in which a group's ranks on one node, its members, and the daemon work
 * together. Each member posts its calls in a ring of entries. The data of a call passes, chunk by
 * chunk, through a ring of slots. The file is sparse: only what is used takes memory.
 *
 * Members can write all of it at any time, so the daemon reads each value once and checks it. */
#pragma once

#include "proto/choice.h"
#include "proto/limits.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    RING_ENTRIES = 16,
    PAYLOAD_BYTES = 64 << 10,
    MAX_SLOTS = 64,
};

/* Processors fetch cache lines in pairs, so this is what keeps two writers apart. */
#define APART alignas(2 * CACHE_LINE)

struct span {
    uint64_t offset;
    uint64_t bytes;
};

enum entry_flag {
    ENTRY_IN_SHARED = 1 << SIDE_IN, /* The buffer is in the member's heap. */
    ENTRY_OUT_SHARED = 1 << SIDE_OUT,
    ENTRY_STAGED = 4,     /* The input is in the payload. */
    ENTRY_SMALL = 8,      /* If all are, each member computes its own output from the payloads. */
    ENTRY_NO_OUTPUT = 16, /* The root of a scatter in place. */
    ENTRY_POURS_32 = 32,  /* See colld_pouring. The elements are float32. */
    ENTRY_POURS_64 = 64,
    ENTRY_FLAG_BITS = 7,
};

/* A small call of equal blocks touches only the stamp's cache line and the payload. */
struct ring_entry {
    APART uint64_t first_ticket; /* Chunks are numbered across calls by tickets. */
    uint64_t chunks;
    struct span buffers[SIDES];

    APART _Atomic uint64_t stamp; /* Published last: see entry_stamp. */
    struct signature signature;
    uint8_t payload[PAYLOAD_BYTES];
    struct span blocks[]; /* With unequal blocks: those of the input, then those of the output. */
};

static inline uint64_t entry_stamp(uint64_t operation, unsigned flags) {
    return (operation + 1) << ENTRY_FLAG_BITS | flags;
}

struct slot {
    /* Only grows. For each chunk it gains 1 per member filled in, 1 for the exchange between
     * participants, and 1 per member drained. */
    APART _Atomic uint64_t progress;
    /* Of the last task that was taken by whoever came first. */
    _Atomic uint64_t claim;
    /* The operands of a user's operation that the daemon wants reduced. The member zeroes it. */
    _Atomic uint64_t errand;
};

/* Written by member 0 for `colldctl status`, and indexed like the choices. */
struct tally {
    _Atomic uint64_t calls;
    _Atomic uint64_t bytes;
};

struct board_head {
    APART _Atomic uint32_t stalled;       /* Members that wait for room in their rings. */
    APART _Atomic uint64_t delegated_end; /* No operation from here on was left to the daemon. */
    APART _Atomic uint64_t withdrawal;    /* See board_withdraw. */
    /* Sends that may still read members' shared buffers. They cannot be called back, so a failed
     * call does not return before they end. Each is counted before the withdrawal is looked at. */
    APART _Atomic uint64_t lent_sends;
    struct slot slots[MAX_SLOTS];
    struct tally tallies[EDITIONS][CHOICE_INDEXES];
    struct {
        APART _Atomic uint64_t done; /* It needs nothing more from operations before this one. */
    } members[];
};

/* One process's mapping of a board. */
struct board {
    struct board_head *head;
    size_t bytes;
    uint32_t members;
    uint32_t slot_count; /* A power of two. */
    size_t entry_bytes;
    size_t area_bytes; /* Holds one chunk of any one buffer. */
    uint8_t *entries;
    uint8_t *areas;
};

/* The size of the file for `members` of a group of `size` ranks. */
size_t board_bytes(uint32_t size, uint32_t members);
bool board_map(struct board *board, int fd, uint32_t size, uint32_t members);
void board_unmap(struct board *board);

static inline size_t board_area_bytes(uint32_t size) {
    return MAX((size_t)MAX_CHUNK_BYTES, round_up(size * CACHE_LINE, 4 * KIB));
}

static inline struct ring_entry *board_entry(const struct board *board, uint32_t member,
                                             uint64_t operation) {
    size_t index = (size_t)member * RING_ENTRIES + operation % RING_ENTRIES;
    return (struct ring_entry *)(board->entries + index * board->entry_bytes);
}

/* From `first` up to, but not including, `end`. */
struct members {
    uint32_t first;
    uint32_t end;
};

static inline struct members board_everybody(const struct board *board) {
    return (struct members){0, board->members};
}

/* Pairs with the store of the stamp, which publishes the entry and the member's input. */
static inline bool board_has_posted(const struct board *board, uint32_t member,
                                    uint64_t operation) {
    return atomic_load(&board_entry(board, member, operation)->stamp) >= entry_stamp(operation, 0);
}

/* The first of these that has not posted `operation`, or their end. */
static inline uint32_t board_first_absent(const struct board *board, uint64_t operation,
                                          struct members members) {
    uint32_t member = members.first;
    while (member < members.end && board_has_posted(board, member, operation))
        member++;
    return member;
}

static inline bool board_all_posted(const struct board *board, uint64_t operation) {
    return board_first_absent(board, operation, board_everybody(board)) == board->members;
}

/* The first of these whose entry has another signature, or their end. */
static inline uint32_t board_first_dissenter(const struct board *board, uint64_t operation,
                                             struct members members,
                                             const struct signature *signature) {
    uint32_t member = members.first;
    while (member < members.end && memcmp(&board_entry(board, member, operation)->signature,
                                          signature, sizeof *signature) == 0)
        member++;
    return member;
}

/* A member whose calls have failed takes back its inputs from `operation` on, and may free or
 * change them while others still read them, or zero those that it poured. The complement is kept,
 * so that 0 means never. */
static inline void board_withdraw(const struct board *board, uint64_t operation) {
    for (uint64_t seen = board->head->withdrawal; seen < ~operation;)
        atomic_compare_exchange_weak(&board->head->withdrawal, &seen, ~operation);
}

/* To be asked after the inputs were read. Pairs with the store above, which precedes any change. */
static inline bool board_is_withdrawn(const struct board *board, uint64_t operation) {
    return atomic_load(&board->head->withdrawal) >= ~operation;
}

static inline uint64_t board_slowest_done(const struct board *board) {
    uint64_t slowest = UINT64_MAX;
    for (uint32_t member = 0; member < board->members; member++)
        slowest = MIN(slowest, atomic_load(&board->head->members[member].done));
    return slowest;
}

/* A slot has two areas for each member, and two more for an errand's operands. */
static inline size_t board_areas_per_slot(uint32_t members) {
    return 2 * ((size_t)members + 1);
}

static inline uint8_t *board_slot_areas(const struct board *board, uint32_t slot) {
    return board->areas + slot * board_areas_per_slot(board->members) * board->area_bytes;
}

/* Volatile, because the compiler may turn a plain copy back into several reads. */
static inline uint64_t read_once(const uint64_t *word) {
    return *(const volatile uint64_t *)word;
}

static inline struct span span_read_once(const struct span *span) {
    return (struct span){read_once(&span->offset), read_once(&span->bytes)};
}

static inline struct signature signature_read_once(const struct signature *signature) {
    return *(const volatile struct signature *)signature;
}
