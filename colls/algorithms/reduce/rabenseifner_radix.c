/* Rabenseifner's reduce, cutting into k parts a round: 2 log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void reduce_rabenseifner_radix(struct builder *b, struct team t) {
    struct grid grid = grid_mirrored(grid_folded(t, t.radix));
    struct run all = plan_split(b, grid.size);
    phase_fold(b, grid, all);
    phase_halve(b, grid, all);
    phase_gather_shares(b, grid, all);
}
