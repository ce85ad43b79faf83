/* Every rank sends its block straight to the root. */
#include "colls/algorithms/algorithms.h"

void gather_linear(struct builder *b, struct team t) {
    phase_tree_gather(b, tree_flat(t));
}
