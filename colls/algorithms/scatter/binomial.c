/* Each holder passes on half of its blocks: log2 P rounds. */
#include "colls/algorithms/algorithms.h"

void scatter_binomial(struct builder *b, struct team t) {
    phase_tree_scatter(b, tree_binomial(t));
}
