/* A binomial scatter, then an allgather by doubling: 2 log2 P rounds (Thakur, Rabenseifner and
 * Gropp, 2005). */
#include "colls/algorithms/algorithms.h"

void bcast_scatter_doubling_allgather(struct builder *b, struct team t) {
    t.radix = 2;
    bcast_scatter_allgather_radix(b, t);
}
