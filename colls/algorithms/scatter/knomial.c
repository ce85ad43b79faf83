/* Each holder cuts its blocks into k parts and passes on all but one: log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void scatter_knomial(struct builder *b, struct team t) {
    phase_tree_scatter(b, tree_of(t, TREE_KNOMIAL, t.radix));
}
