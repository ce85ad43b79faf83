/* In each round every rank sends one block a fixed skip ahead, by a schedule that takes the
 * fewest rounds possible (Träff, 2025). */
#include "colls/algorithms/algorithms.h"

void bcast_circulant(struct builder *b, struct team t) {
    phase_circulant_bcast(b, t);
}
