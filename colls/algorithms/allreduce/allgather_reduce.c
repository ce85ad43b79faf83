/* Every rank collects all P vectors in log2 P rounds, with no fold, and reduces them in rank
 * order. */
#include "colls/algorithms/algorithms.h"

static struct run vector_of(struct team t, struct run vectors, int rank) {
    return run_part(vectors, modulo(rank - t.rank, t.size), 1);
}

void allreduce_allgather_reduce(struct builder *b, struct team t) {
    struct run all = plan_all(b);
    struct run vectors = plan_scratch_start(b); /* The i-th is that of rank r + i. */
    for (; vectors.count < t.size; vectors.count++)
        plan_scratch_like(b, all);

    plan_copy(b, all, run_part(vectors, 0, 1));
    phase_bruck(b, t, vectors, 2);

    plan_copy(b, vector_of(t, vectors, 0), all);
    for (int rank = 1; rank < t.size; rank++)
        plan_append(b, vector_of(t, vectors, rank), all);
}
