/* The root sends to every other rank. */
#include "colls/algorithms/algorithms.h"

void bcast_linear(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_flat(t), plan_all(b));
}
