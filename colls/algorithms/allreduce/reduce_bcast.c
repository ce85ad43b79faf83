/* Up a binomial tree to rank 0, which keeps rank order, and down again. */
#include "colls/algorithms/algorithms.h"

void allreduce_reduce_bcast(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_binomial(t), plan_all(b));
    phase_tree_bcast(b, tree_binomial(t), plan_all(b));
}
