/* Sends the half that the partner's side needs and reduces the other, farthest partner first:
 * log2 P rounds (Thakur, Rabenseifner and Gropp, 2005). */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_recursive_halving(struct builder *b, struct team t) {
    t.radix = 2;
    reduce_scatter_recursive_exchange(b, t);
}
