/* Partial results flow up one line of ranks, which pays once the executor pipelines its chunks. */
#include "colls/algorithms/algorithms.h"

void reduce_chain(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_chain(t), plan_all(b));
}
