/* Halves with the nearest partner first, which keeps rank order. A last swap with the bit-
 * reversed member brings each share home (Träff, 2005). */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_butterfly(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, 2);
    phase_fold(b, grid, plan_all(b));
    phase_halve(b, grid_mirrored(grid), plan_all(b));
    phase_shares_from_mirror(b, grid, plan_all(b));
    phase_unfold(b, grid, work(grid.guest, 1));
}
