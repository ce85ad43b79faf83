/* Subtrees merge their blocks on the way up, k at a time: log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void gather_knomial(struct builder *b, struct team t) {
    phase_tree_gather(b, tree_of(t, TREE_KNOMIAL, t.radix));
}
