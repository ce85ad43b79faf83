/* In round i, sends to rank r+i and receives from r-i. */
#include "colls/algorithms/algorithms.h"

void alltoall_pairwise_shift(struct builder *b, struct team t) {
    phase_shift_outgoing(b, t, 1);
    phase_keep_own_block(b, t);
}
