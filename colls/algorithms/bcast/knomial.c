/* The holders of the data grow k-fold each round. */
#include "colls/algorithms/algorithms.h"

void bcast_knomial(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_of(t, TREE_KNOMIAL, t.radix), plan_all(b));
}
