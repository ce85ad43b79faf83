/* Each rank's blocks travel round the ring together, and every rank takes out its own: P-1
 * rounds between neighbours. */
#include "colls/algorithms/algorithms.h"

void alltoall_ring_forward(struct builder *b, struct team t) {
    struct run passing = outgoing(t.rank + 1, t.size - 1);
    for (int i = 1; i < t.size; i++) {
        plan_send(b, ring_at(t, +1), passing);
        struct run arrived = plan_scratch_for(b, t.rank - i, t.rank, t.size - i);
        plan_recv(b, ring_at(t, -1), arrived);
        plan_copy(b, run_part(arrived, 0, 1), work(t.rank - i, 1));
        passing = run_part(arrived, 1, arrived.count - 1);
    }
    phase_keep_own_block(b, t);
}
