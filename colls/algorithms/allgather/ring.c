/* Passes the block just received to the next rank: P-1 rounds of one block. */
#include "colls/algorithms/algorithms.h"

void allgather_ring(struct builder *b, struct team t) {
    phase_ring_allgather(b, t, 1, 1);
}
