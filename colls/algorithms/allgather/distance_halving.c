/* Doubles with the farthest partner first, so that the large messages stay near. A first swap
 * with the bit-reversed member makes every message one run. */
#include "colls/algorithms/algorithms.h"

void allgather_distance_halving(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, 2);
    phase_fold_block(b, grid);
    phase_shares_to_mirror(b, grid, plan_all(b));
    phase_double(b, grid_mirrored(grid), plan_all(b));
    phase_unfold_blocks(b, grid);
}
