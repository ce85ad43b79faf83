/* A k-nomial scatter, then an allgather in groups of k: 2 log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void bcast_scatter_allgather_radix(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, t.radix);
    struct run all = plan_split(b, grid.size);
    phase_scatter_and_double(b, grid, all);
    phase_unfold(b, grid, all);
}
