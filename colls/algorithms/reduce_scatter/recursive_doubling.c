/* Nearest partner first, which keeps rank order. Each round sends all that the ranks outside the
 * sender's group need (Thakur, Rabenseifner and Gropp, 2005). */
#include "colls/algorithms/algorithms.h"

static struct run all_but(struct team t, struct run run) {
    return work(run.first + run.count, t.size - run.count);
}

void reduce_scatter_recursive_doubling(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, 2);
    phase_fold(b, grid, plan_all(b));
    for (int a = 0; a < grid.axis_count; a++) {
        int own = grid.axes[a].digit;
        int peer = grid_peer(grid, a, 1 - own);
        plan_send(b, peer, all_but(t, grid_span(grid, plan_all(b), a, own)));
        plan_recv_reduce(b, peer, all_but(t, grid_span(grid, plan_all(b), a, 1 - own)));
    }
    phase_unfold(b, grid, work(grid.guest, 1));
}
