/* Ranks share all their outgoing blocks along every axis of a mesh but the last, which carries
 * only the blocks that each peer wants. */
#include "colls/algorithms/algorithms.h"

static struct run scratch_column(struct builder *b, struct run sources, int destination) {
    struct run column = plan_scratch_start(b);
    for (; column.count < sources.count; column.count++)
        plan_scratch_for(b, sources.first + column.count, destination, 1);
    return column;
}

static void copy_column(struct builder *b, struct team t, struct run rows, int destination,
                        struct run to) {
    for (int row = 0; row < to.count; row++)
        plan_copy(b, run_part(rows, row * t.size + destination, 1), run_part(to, row, 1));
}

void alltoall_mesh(struct builder *b, struct team t) {
    struct grid grid = grid_mesh(t, t.radix);
    if (grid.axis_count <= 1) {
        alltoall_direct(b, t);
        return;
    }

    struct grid inner = grid;
    struct axis last = grid.axes[--inner.axis_count];
    struct run slab = work(last.digit * last.stride, last.stride); /* The ranks that share. */
    struct run rows = phase_share_outgoing(b, inner, slab.first, slab.count);

    for (int i = 1; i < last.length; i++) {
        int distance = i * last.stride;
        struct run parcel = scratch_column(b, slab, ring_at(t, +distance));
        copy_column(b, t, rows, ring_at(t, +distance), parcel);
        plan_send(b, ring_at(t, +distance), parcel);
        plan_recv(b, ring_at(t, -distance), work(slab.first - distance, slab.count));
    }
    copy_column(b, t, rows, t.rank, slab);
}
