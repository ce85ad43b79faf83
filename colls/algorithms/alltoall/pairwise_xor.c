/* In round i, swaps blocks with rank r XOR i. */
#include "colls/algorithms/algorithms.h"

void alltoall_pairwise_xor(struct builder *b, struct team t) {
    for (int i = 1; i < t.size; i++)
        phase_swap_round(b, t.rank ^ i, outgoing(t.rank ^ i, 1));
    phase_keep_own_block(b, t);
}
