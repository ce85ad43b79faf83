/* Swaps all held blocks in groups of k: log_k P rounds of k-1 messages. */
#include "colls/algorithms/algorithms.h"

void allgather_recursive_exchange(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, t.radix);
    phase_fold_block(b, grid);
    phase_double(b, grid, plan_all(b));
    phase_unfold_blocks(b, grid);
}
