/* In round i, sends its block to rank r+i and receives that of r-i. */
#include "colls/algorithms/algorithms.h"

void allgather_pairwise_shift(struct builder *b, struct team t) {
    phase_shift_own_block(b, t, 1);
}
