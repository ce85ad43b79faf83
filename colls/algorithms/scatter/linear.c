/* The root sends every rank its block. */
#include "colls/algorithms/algorithms.h"

void scatter_linear(struct builder *b, struct team t) {
    phase_tree_scatter(b, tree_flat(t));
}
