/* The data flows down one line of ranks, which pays once the executor pipelines its chunks. */
#include "colls/algorithms/algorithms.h"

void bcast_chain(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_chain(t), plan_all(b));
}
