/* Subtrees merge their blocks on the way up: log2 P rounds. */
#include "colls/algorithms/algorithms.h"

void gather_binomial(struct builder *b, struct team t) {
    phase_tree_gather(b, tree_binomial(t));
}
