/* Sends its block to every other rank at once. */
#include "colls/algorithms/algorithms.h"

void allgather_direct(struct builder *b, struct team t) {
    phase_shift_own_block(b, t, t.size);
}
