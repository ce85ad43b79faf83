/* Each block circles once to be reduced and once to be spread: 2(P-1) rounds between neighbours
 * (Patarasuk and Yuan, 2009). */
#include "colls/algorithms/algorithms.h"

void allreduce_ring(struct builder *b, struct team t) {
    plan_split(b, t.size);
    phase_ring_reduce_scatter(b, t);
    allgather_ring(b, t);
}
