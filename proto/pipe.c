#include "proto/pipe.h"

/* Far more than honest contention needs. A rank that keeps changing the top cannot hold a lane. */
enum { MOST_TRIES = 1 << 14 };

struct pipe *pipe_find(struct pipe_yard *yard, uint32_t number) {
    if (number == 0 || number > yard->most_pipes)
        return NULL;
    return (struct pipe *)heap_view_reach(&yard->view, yard->heap_fd, yard->local_ranks,
                                          (number - 1) * sizeof(struct pipe), sizeof(struct pipe));
}

void pipe_list(struct pipe *pipe, uint32_t number, enum audience audience, struct news *news) {
    if (atomic_exchange(&pipe->listings[audience].listed, true))
        return;
    uint32_t top = atomic_load_explicit(&news->top, memory_order_relaxed);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        atomic_store_explicit(&pipe->listings[audience].next, top, memory_order_relaxed);
        if (atomic_compare_exchange_strong(&news->top, &top, number))
            return;
    }
}

uint32_t pipe_unlist(struct pipe *pipe, enum audience audience) {
    uint32_t next = atomic_load_explicit(&pipe->listings[audience].next, memory_order_relaxed);
    atomic_exchange(&pipe->listings[audience].listed, false);
    return next;
}
