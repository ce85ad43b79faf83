/* Partial results flow up a tree with k children a rank. */
#include "colls/algorithms/algorithms.h"

void reduce_kary_tree(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_of(t, TREE_KARY, t.radix), plan_all(b));
}
