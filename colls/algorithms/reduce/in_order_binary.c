/* Reduces up a binary tree to rank 0, which keeps rank order, and forwards the result to the
 * root. */
#include "colls/algorithms/algorithms.h"

void reduce_in_order_binary(struct builder *b, struct team t) {
    struct team from_zero = t;
    from_zero.root = 0;
    phase_tree_reduce(b, tree_of(from_zero, TREE_KARY, 2), plan_all(b));

    if (t.root == 0)
        return;
    if (t.rank == 0)
        plan_send(b, t.root, plan_all(b));
    if (t.rank == t.root)
        plan_recv(b, 0, plan_all(b));
}
