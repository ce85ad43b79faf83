/* Every pair swaps its two blocks, one pair at a time and in one global order. Other libraries
 * use it to save memory; here the outgoing blocks are always apart from the result. */
#include "colls/algorithms/algorithms.h"

void alltoall_inplace_swap(struct builder *b, struct team t) {
    for (int peer = 0; peer < t.size; peer++)
        if (peer != t.rank)
            phase_swap_round(b, peer, outgoing(peer, 1));
    phase_keep_own_block(b, t);
}
