/* Sends straight to every other rank, k of them at a time (Thakur, Rabenseifner and Gropp,
 * 2005). */
#include "colls/algorithms/algorithms.h"

void alltoall_scattered(struct builder *b, struct team t) {
    phase_shift_outgoing(b, t, t.radix);
    phase_keep_own_block(b, t);
}
