/* Swaps all held blocks with partners 1, 2, 4, ... away: log2 P rounds. */
#include "colls/algorithms/algorithms.h"

void allgather_recursive_doubling(struct builder *b, struct team t) {
    t.radix = 2;
    allgather_recursive_exchange(b, t);
}
