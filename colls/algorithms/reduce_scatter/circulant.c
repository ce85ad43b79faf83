/* Halves a skip from P, rounding up, and sends the blocks beyond it that far ahead: ceil(log2 P)
 * rounds for any P (Träff, 2024). */
#include "colls/algorithms/algorithms.h"

void reduce_scatter_circulant(struct builder *b, struct team t) {
    phase_circulant_reduce_scatter(b, t);
}
