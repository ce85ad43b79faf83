/* Every rank that has the data passes it on, which doubles the holders each round. */
#include "colls/algorithms/algorithms.h"

void bcast_binomial(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_binomial(t), plan_all(b));
}
