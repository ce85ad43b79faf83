/* All but one in k of the remaining ranks hand in their partial results each round. */
#include "colls/algorithms/algorithms.h"

void reduce_knomial(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_of(t, TREE_KNOMIAL, t.radix), plan_all(b));
}
