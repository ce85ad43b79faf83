/* Trees in which every subtree is a run of ranks, counted from the root, that begins with its top.
 * A subtree's blocks therefore make one message, and with root 0 a reduction keeps rank order. */
#pragma once

#include "colls/plan/builder.h"

enum tree_shape {
    TREE_FLAT,        /* Every rank is the root's child. */
    TREE_KARY,        /* `radix` subtrees of equal size. With radix 1, a chain. */
    TREE_MULTI_CHAIN, /* `radix` chains. */
    TREE_KNOMIAL,     /* radix - 1 subtrees each of size 1, radix, radix^2 and so on. */
};

/* One rank's place in a tree. */
struct tree {
    struct team team;
    enum tree_shape shape;
    int radix;
    int parent; /* The root is its own. */
    int extent; /* The ranks in this subtree. */
    int child_count;
};

struct tree tree_of(struct team t, enum tree_shape shape, int radix);

static inline struct tree tree_flat(struct team t) {
    return tree_of(t, TREE_FLAT, 1);
}

static inline struct tree tree_chain(struct team t) {
    return tree_of(t, TREE_KARY, 1);
}

static inline struct tree tree_binomial(struct team t) {
    return tree_of(t, TREE_KNOMIAL, 2);
}

void phase_tree_bcast(struct builder *b, struct tree tree, struct run run);
void phase_tree_reduce(struct builder *b, struct tree tree, struct run run);

/* These move block r to or from rank r. A scatter leaves a rank its whole subtree's blocks. */
void phase_tree_scatter(struct builder *b, struct tree tree);
void phase_tree_gather(struct builder *b, struct tree tree);
