/* Half of the remaining ranks hand in their partial results each round. */
#include "colls/algorithms/algorithms.h"

void reduce_binomial(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_binomial(t), plan_all(b));
}
