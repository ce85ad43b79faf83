/* A token goes round the ring from rank 0 to find that all have arrived, and again to tell them. */
#include "colls/algorithms/algorithms.h"

void barrier_double_ring(struct builder *b, struct team t) {
    if (t.size == 1)
        return;
    struct run token = plan_all(b);
    if (t.rank > 0)
        plan_recv_reduce(b, t.rank - 1, token);
    plan_send(b, ring_at(t, +1), token);
    if (t.rank == 0)
        plan_recv_reduce(b, t.size - 1, token);
    phase_tree_bcast(b, tree_chain(t), token);
}
