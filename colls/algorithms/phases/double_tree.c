#include "colls/algorithms/phases/double_tree.h"

/* Places 1 to P-1 form a search tree in which a place's lowest set bit is its height, so the odd
 * ones are the leaves. The root has place 0, above the top. The second tree moves every rank on by
 * one place, which swaps odd and even. */
struct links {
    int parent; /* The root is its own. */
    int child_count;
    int children[2];
};

static int rank_at(struct team t, int tree, int place) {
    int offset = place == 0 ? 0 : 1 + modulo(place - 1 - tree, t.size - 1);
    return (t.root + offset) % t.size;
}

static int own_place(struct team t, int tree) {
    int offset = modulo(t.rank - t.root, t.size);
    return offset == 0 ? 0 : 1 + (offset - 1 + tree) % (t.size - 1);
}

/* The highest place above `place` by at most `step`, a power of two, or `place` if there is none.
 */
static int right_child(int place, int step, int size) {
    while (step > 0 && place + step >= size)
        step /= 2;
    return place + step;
}

/* The lower of the two places that bound this one's subtree, of those that exist. */
static int parent_place(int place, int size) {
    int height = place & -place;
    bool is_left_child = (place & 2 * height) == 0 && place + height < size;
    return is_left_child ? place + height : place - height;
}

static struct links links_in(struct team t, int tree) {
    int place = own_place(t, tree);
    int step = place == 0 ? 1 << 30 : (place & -place) / 2;
    int right = right_child(place, step, t.size);

    struct links links = {.parent = rank_at(t, tree, parent_place(place, t.size))};
    if (place > 0 && step > 0)
        links.children[links.child_count++] = rank_at(t, tree, place - step);
    if (right != place)
        links.children[links.child_count++] = rank_at(t, tree, right);
    return links;
}

void phase_double_tree_bcast(struct builder *b, struct team t) {
    for (int tree = 0; tree < DOUBLE_TREE_BLOCKS; tree++) {
        struct links links = links_in(t, tree);
        if (t.rank != t.root)
            plan_recv(b, links.parent, work(tree, 1));
        for (int i = 0; i < links.child_count; i++)
            plan_send(b, links.children[i], work(tree, 1));
    }
}

void phase_double_tree_reduce(struct builder *b, struct team t) {
    for (int tree = 0; tree < DOUBLE_TREE_BLOCKS; tree++) {
        struct links links = links_in(t, tree);
        for (int i = links.child_count - 1; i >= 0; i--)
            plan_recv_reduce(b, links.children[i], work(tree, 1));
        if (t.rank != t.root)
            plan_send(b, links.parent, work(tree, 1));
    }
}
