/* The circulant broadcast, run backwards (Träff, 2025). */
#include "colls/algorithms/algorithms.h"

void reduce_circulant(struct builder *b, struct team t) {
    phase_circulant_reduce(b, t);
}
