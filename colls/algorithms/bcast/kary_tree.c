/* The data flows down a tree with k children a rank. */
#include "colls/algorithms/algorithms.h"

void bcast_kary_tree(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_of(t, TREE_KARY, t.radix), plan_all(b));
}
