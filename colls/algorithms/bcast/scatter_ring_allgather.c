/* A binomial scatter, then a ring allgather that leaves out the blocks a rank kept from the
 * scatter (Barnett et al., 1994). */
#include "colls/algorithms/algorithms.h"

void bcast_scatter_ring_allgather(struct builder *b, struct team t) {
    struct team next = t;
    next.rank = ring_at(t, +1);
    struct tree tree = tree_binomial(t);

    plan_split(b, t.size);
    phase_tree_scatter(b, tree);
    phase_ring_allgather(b, t, tree.extent, tree_binomial(next).extent);
}
