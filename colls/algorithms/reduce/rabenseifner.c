/* Halves with the nearest partner first, which keeps rank order, then gathers the shares up a
 * binomial tree: 2 log2 P rounds (Rabenseifner, 2004). */
#include "colls/algorithms/algorithms.h"

void reduce_rabenseifner(struct builder *b, struct team t) {
    t.radix = 2;
    reduce_rabenseifner_radix(b, t);
}
