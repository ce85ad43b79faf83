/* Swaps and reduces the whole vector with partners 1, 2, 4, ... away: log2 P rounds. */
#include "colls/algorithms/algorithms.h"

void allreduce_recursive_doubling(struct builder *b, struct team t) {
    t.radix = 2;
    allreduce_recursive_exchange(b, t);
}
