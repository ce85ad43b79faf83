#include "colls/algorithms/phases/ring.h"

void phase_ring_reduce_scatter(struct builder *b, struct team t) {
    for (int i = 1; i < t.size; i++) {
        plan_send(b, ring_at(t, +1), work(t.rank - i, 1));
        plan_recv_reduce(b, ring_at(t, -1), work(t.rank - i - 1, 1));
    }
}

void phase_ring_allgather(struct builder *b, struct team t, int held, int held_by_next) {
    for (int i = 0; i < t.size - 1; i++) {
        if (i < t.size - held_by_next)
            plan_send(b, ring_at(t, +1), work(t.rank - i, 1));
        if (i < t.size - held)
            plan_recv(b, ring_at(t, -1), work(t.rank - i - 1, 1));
    }
}

void phase_bruck(struct builder *b, struct team t, struct run area, int radix) {
    for (int held = 1; held < t.size; held *= radix) {
        for (int offset = held; offset < MIN(held * radix, t.size); offset += held) {
            int count = MIN(held, t.size - offset);
            plan_send(b, ring_at(t, -offset), run_part(area, 0, count));
            plan_recv(b, ring_at(t, +offset), run_part(area, offset, count));
        }
    }
}

static void shift(struct builder *b, struct team t, int window, bool personal) {
    for (int i = 1; i < t.size; i++) {
        plan_send(b, ring_at(t, +i), personal ? outgoing(t.rank + i, 1) : work(t.rank, 1));
        plan_recv(b, ring_at(t, -i), work(t.rank - i, 1));
        if (i % window == 0)
            plan_end_round(b);
    }
}

void phase_shift_own_block(struct builder *b, struct team t, int window) {
    shift(b, t, window, false);
}

void phase_shift_outgoing(struct builder *b, struct team t, int window) {
    shift(b, t, window, true);
}

void phase_swap_round(struct builder *b, int peer, struct run given) {
    plan_send(b, peer, given);
    plan_recv(b, peer, work(peer, 1));
    plan_end_round(b);
}

void phase_keep_own_block(struct builder *b, struct team t) {
    plan_copy(b, outgoing(t.rank, 1), work(t.rank, 1));
}
