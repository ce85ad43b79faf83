/* Sends all held blocks to the ranks 1, k, k^2, ... behind: ceil(log_k P) rounds for any P
 * (Bruck et al., 1997). Runs wrap round, so there is no scratch and no final rotation. */
#include "colls/algorithms/algorithms.h"

void allgather_bruck(struct builder *b, struct team t) {
    phase_bruck(b, t, work(t.rank, t.size), t.radix);
}
