/* All report to rank 0, which releases all. */
#include "colls/algorithms/algorithms.h"

void barrier_linear(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_flat(t), plan_all(b));
    phase_tree_bcast(b, tree_flat(t), plan_all(b));
}
