/* Signals the ranks 1, k, k^2, ... ahead and waits for those as far behind: ceil(log_k P) rounds
 * for any P (Hensgen, Finkel and Manber, 1988). */
#include "colls/algorithms/algorithms.h"

void barrier_dissemination(struct builder *b, struct team t) {
    struct run token = plan_all(b);
    for (int heard = 1; heard < t.size; heard *= t.radix) {
        int end = MIN(heard * t.radix, t.size);
        for (int offset = heard; offset < end; offset += heard)
            plan_send(b, ring_at(t, +offset), token);
        for (int offset = heard; offset < end; offset += heard)
            plan_recv_reduce(b, ring_at(t, -offset), token);
    }
}
