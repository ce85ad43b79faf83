/* Swaps and reduces the whole vector in groups of k: log_k P rounds of k-1 messages. */
#include "colls/algorithms/algorithms.h"

void allreduce_recursive_exchange(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, t.radix);
    phase_fold(b, grid, plan_all(b));
    phase_exchange_whole(b, grid, plan_all(b));
    phase_unfold(b, grid, plan_all(b));
}
