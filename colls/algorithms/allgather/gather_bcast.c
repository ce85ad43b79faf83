/* Up a binomial tree to rank 0, and down again. */
#include "colls/algorithms/algorithms.h"

void allgather_gather_bcast(struct builder *b, struct team t) {
    phase_tree_gather(b, tree_binomial(t));
    phase_tree_bcast(b, tree_binomial(t), plan_all(b));
}
