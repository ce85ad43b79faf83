/* Swaps tokens in groups of k: log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void barrier_recursive_exchange(struct builder *b, struct team t) {
    allreduce_recursive_exchange(b, t);
}
