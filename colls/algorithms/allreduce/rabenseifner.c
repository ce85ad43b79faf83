/* Halves with the nearest partner first, which keeps rank order, then doubles back: 2 log2 P
 * rounds that move the vector twice in all (Rabenseifner, 2004). */
#include "colls/algorithms/algorithms.h"

void allreduce_rabenseifner(struct builder *b, struct team t) {
    t.radix = 2;
    allreduce_rabenseifner_radix(b, t);
}
