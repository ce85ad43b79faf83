/* The root receives every vector, and works outwards from its own to keep rank order. */
#include "colls/algorithms/algorithms.h"

void reduce_linear(struct builder *b, struct team t) {
    if (t.rank != t.root) {
        plan_send(b, t.root, plan_all(b));
        return;
    }
    for (int peer = t.root - 1; peer >= 0; peer--)
        plan_recv_reduce(b, peer, plan_all(b));
    for (int peer = t.root + 1; peer < t.size; peer++)
        plan_recv_reduce(b, peer, plan_all(b));
}
