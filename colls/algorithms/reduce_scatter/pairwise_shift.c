/* In round i, sends rank r+i its block and reduces the one from r-i. */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_pairwise_shift(struct builder *b, struct team t) {
    for (int i = 1; i < t.size; i++) {
        plan_send(b, ring_at(t, +i), work(t.rank + i, 1));
        plan_recv_reduce(b, ring_at(t, -i), work(t.rank, 1));
        plan_end_round(b);
    }
}
