/* Sends to every other rank at once. */
#include "colls/algorithms/algorithms.h"

void alltoall_direct(struct builder *b, struct team t) {
    phase_shift_outgoing(b, t, t.size);
    phase_keep_own_block(b, t);
}
