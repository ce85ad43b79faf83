/* Rabenseifner's allreduce, cutting into k parts a round: 2 log_k P rounds. */
#include "colls/algorithms/algorithms.h"

void allreduce_rabenseifner_radix(struct builder *b, struct team t) {
    phase_halve_and_double(b, grid_mirrored(grid_folded(t, t.radix)));
}
