/* A circulant reduce-scatter and its reverse: the rounds and bytes of Rabenseifner for any P,
 * with no fold (Träff, 2024). */
#include "colls/algorithms/algorithms.h"

void allreduce_circulant(struct builder *b, struct team t) {
    plan_split(b, t.size);
    phase_circulant_reduce_scatter(b, t);
    phase_circulant_allgather(b, t);
}
