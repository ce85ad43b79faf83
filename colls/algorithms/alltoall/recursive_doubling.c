/* Gathers the outgoing blocks of all ranks by doubling, and keeps those for this rank: log2 P
 * rounds. */
#include "colls/algorithms/algorithms.h"

void alltoall_recursive_doubling(struct builder *b, struct team t) {
    struct run rows = phase_share_outgoing(b, grid_folded(t, 2), 0, t.size);
    for (int source = 0; source < t.size; source++)
        plan_copy(b, run_part(rows, source * t.size + t.rank, 1), work(source, 1));
}
