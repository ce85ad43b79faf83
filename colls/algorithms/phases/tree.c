#include "colls/algorithms/phases/tree.h"

#include "colls/algorithms/phases/ring.h"

static bool is_root(struct tree tree) {
    return tree.team.rank == tree.team.root;
}

static int64_t knomial_offset(int radix, int child) {
    int64_t offset = child % (radix - 1) + 1;
    for (int level = child / (radix - 1); level > 0; level--)
        offset *= radix;
    return offset;
}

/* How far beyond the top of `tree` a child is. Beyond the last child, that is the extent. */
static int child_offset(struct tree tree, int child) {
    int64_t offset = 1 + child;
    if (tree.shape == TREE_KNOMIAL) {
        offset = knomial_offset(tree.radix, child);
    } else if (tree.shape != TREE_FLAT) {
        int below = tree.extent - 1;
        int subtrees = tree.shape == TREE_KARY || is_root(tree) ? tree.radix : 1;
        offset = 1 + (int64_t)child * (below / subtrees) + MIN(child, below % subtrees);
    }
    return (int)MIN(offset, tree.extent);
}

static int child_rank(struct tree tree, int child) {
    return ring_at(tree.team, child_offset(tree, child));
}

static struct run child_blocks(struct tree tree, int child) {
    return work(child_rank(tree, child), child_offset(tree, child + 1) - child_offset(tree, child));
}

static struct tree descend_towards(struct tree tree, int rank) {
    int offset = modulo(rank - tree.team.rank, tree.team.size);
    int child = 0;
    while (child_offset(tree, child + 1) <= offset)
        child++;

    struct run subtree = child_blocks(tree, child);
    tree.parent = tree.team.rank;
    tree.team.rank = subtree.first;
    tree.extent = subtree.count;
    return tree;
}

struct tree tree_of(struct team t, enum tree_shape shape, int radix) {
    struct tree tree = {t, shape, radix, .parent = t.root, .extent = t.size};
    tree.team.rank = t.root;
    while (tree.team.rank != t.rank)
        tree = descend_towards(tree, t.rank);
    while (child_offset(tree, tree.child_count) < tree.extent)
        tree.child_count++;
    return tree;
}

/* Data goes down to the last child first and comes up from it last: its subtree is the deepest in
 * the trees where that matters. */

void phase_tree_bcast(struct builder *b, struct tree tree, struct run run) {
    if (!is_root(tree))
        plan_recv(b, tree.parent, run);
    for (int child = tree.child_count - 1; child >= 0; child--)
        plan_send(b, child_rank(tree, child), run);
}

void phase_tree_reduce(struct builder *b, struct tree tree, struct run run) {
    for (int child = 0; child < tree.child_count; child++)
        plan_recv_reduce(b, child_rank(tree, child), run);
    if (!is_root(tree))
        plan_send(b, tree.parent, run);
}

void phase_tree_scatter(struct builder *b, struct tree tree) {
    if (!is_root(tree))
        plan_recv(b, tree.parent, work(tree.team.rank, tree.extent));
    for (int child = tree.child_count - 1; child >= 0; child--)
        plan_send(b, child_rank(tree, child), child_blocks(tree, child));
}

void phase_tree_gather(struct builder *b, struct tree tree) {
    for (int child = 0; child < tree.child_count; child++)
        plan_recv(b, child_rank(tree, child), child_blocks(tree, child));
    if (!is_root(tree))
        plan_send(b, tree.parent, work(tree.team.rank, tree.extent));
}
