/* Each rank gets its block from all others, reduces it in rank order and sends it to all: two
 * rounds of P-1 messages. */
#include "colls/algorithms/algorithms.h"

void allreduce_alltoall_allgather(struct builder *b, struct team t) {
    phase_halve_and_double(b, grid_mesh(t, 1));
}
