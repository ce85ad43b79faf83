/* MPI moves the program's messages only inside its own calls, and a rank that waits in colld makes
 * none. Another rank may be waiting for one of them, so the layer keeps a rough count of MPI's
 * requests, and makes calls for MPI much more often while there are any. */
#pragma once

#include "client/mpi/library.h"

void messages_open(void);
void messages_close(void);

/* Adds to the count, or takes from it. */
void messages_count(int change);

void messages_move(void);

/* It wraps round. Threads may lose a step, which does no harm. */
extern _Atomic uint8_t messages_turn;

/* For each offloaded call. A rank that always comes last never waits, so the hook below does not
 * run for it, and another may be repeating the call until this one has taken a message. */
static inline void messages_move_now_and_then(void) {
    uint8_t turn = atomic_load_explicit(&messages_turn, memory_order_relaxed) + 1;
    atomic_store_explicit(&messages_turn, turn, memory_order_relaxed);
    if (__builtin_expect(turn == 0, 0))
        messages_move();
}

/* For colld_set_idle_hook. */
void messages_move_when_idle(void *unused);
