/* Halves with the farthest partner first, which leaves share r on member r, then gathers by
 * doubling. Distant ranks combine first, so the operation must commute (Rabenseifner, 2004). */
#include "colls/algorithms/algorithms.h"

void allreduce_halving_allgather(struct builder *b, struct team t) {
    phase_halve_and_double(b, grid_folded(t, 2));
}
