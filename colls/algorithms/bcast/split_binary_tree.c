/* Each of the root's two subtrees gets half of the data, and their ranks then swap halves across
 * (Pješivac-Grbović et al., 2007). */
#include "colls/algorithms/algorithms.h"

void bcast_split_binary_tree(struct builder *b, struct team t) {
    plan_split(b, 2);
    int left_size = t.size / 2;
    bool left_is_larger = t.size % 2 == 0; /* Then the root stands in for the missing partner. */
    int offset = modulo(t.rank - t.root, t.size);
    if (offset == 0) {
        if (t.size > 1)
            plan_send(b, ring_at(t, 1), work(0, 1));
        if (t.size > 2)
            plan_send(b, ring_at(t, 1 + left_size), work(1, 1));
        if (left_is_larger)
            plan_send(b, ring_at(t, left_size), work(1, 1));
        return;
    }

    int half = offset > left_size;
    int partner = ring_at(t, half == 0 ? +left_size : -left_size);
    phase_tree_bcast(b, tree_of(t, TREE_KARY, 2), work(half, 1));
    if (partner != t.root)
        plan_send(b, partner, work(half, 1));
    plan_recv(b, partner, work(1 - half, 1));
}
