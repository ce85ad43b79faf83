/* P broadcasts, of one block each, share the ceil(log2 P) rounds of a circulant graph (Träff,
 * 2025). */
#include "colls/algorithms/algorithms.h"

void allgather_circulant(struct builder *b, struct team t) {
    phase_circulant_allgather(b, t);
}
