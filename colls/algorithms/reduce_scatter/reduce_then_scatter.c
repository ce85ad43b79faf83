/* Reduces up a binomial tree to rank 0, which keeps rank order, and scatters down it. */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_reduce_then_scatter(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_binomial(t), plan_all(b));
    phase_tree_scatter(b, tree_binomial(t));
}
