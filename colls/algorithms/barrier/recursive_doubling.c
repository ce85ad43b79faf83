/* Swaps a token with partners 1, 2, 4, ... away: log2 P rounds. */
#include "colls/algorithms/algorithms.h"

void barrier_recursive_doubling(struct builder *b, struct team t) {
    allreduce_recursive_doubling(b, t);
}
