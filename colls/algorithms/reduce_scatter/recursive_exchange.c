/* Recursive halving that cuts into k parts a round: log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_recursive_exchange(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, t.radix);
    phase_fold(b, grid, plan_all(b));
    phase_halve(b, grid, plan_all(b));
    phase_unfold(b, grid, work(grid.guest, 1));
}
