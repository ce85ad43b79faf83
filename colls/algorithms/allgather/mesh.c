/* Gathers along one axis of a mesh after another. With a prime P this is the direct algorithm. */
#include "colls/algorithms/algorithms.h"

void allgather_mesh(struct builder *b, struct team t) {
    phase_double(b, grid_mesh(t, t.radix), plan_all(b));
}
