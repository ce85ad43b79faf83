/* Each half of the vector flows up its own binary tree. */
#include "colls/algorithms/algorithms.h"

void reduce_double_binary_tree(struct builder *b, struct team t) {
    plan_split(b, DOUBLE_TREE_BLOCKS);
    phase_double_tree_reduce(b, t);
}
