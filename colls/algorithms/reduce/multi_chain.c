/* Partial results flow up k lines that end at the root. */
#include "colls/algorithms/algorithms.h"

void reduce_multi_chain(struct builder *b, struct team t) {
    phase_tree_reduce(b, tree_of(t, TREE_MULTI_CHAIN, t.radix), plan_all(b));
}
