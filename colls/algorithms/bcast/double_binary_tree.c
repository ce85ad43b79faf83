/* Each half of the data flows down its own binary tree. */
#include "colls/algorithms/algorithms.h"

void bcast_double_binary_tree(struct builder *b, struct team t) {
    plan_split(b, DOUBLE_TREE_BLOCKS);
    phase_double_tree_bcast(b, t);
}
