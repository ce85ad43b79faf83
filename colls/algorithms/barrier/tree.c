/* Reports go up a binomial tree, and the release comes down it. */
#include "colls/algorithms/algorithms.h"

void barrier_tree(struct builder *b, struct team t) {
    allreduce_reduce_bcast(b, t);
}
