/* The root feeds k lines of ranks. */
#include "colls/algorithms/algorithms.h"

void bcast_multi_chain(struct builder *b, struct team t) {
    phase_tree_bcast(b, tree_of(t, TREE_MULTI_CHAIN, t.radix), plan_all(b));
}
