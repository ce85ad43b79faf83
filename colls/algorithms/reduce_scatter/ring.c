/* Each block circles once and picks up every contribution: P-1 rounds between neighbours. */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_ring(struct builder *b, struct team t) {
    phase_ring_reduce_scatter(b, t);
}
