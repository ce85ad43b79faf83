#include "colls/algorithms/phases/exchange.h"

typedef void message_function(struct builder *b, int peer, struct run to);

static void hand_over(struct builder *b, struct grid grid, int from, int to, struct run run,
                      message_function *receive) {
    if (grid.guest == NOBODY)
        return;
    if (grid.team.rank == from)
        plan_send(b, to, run);
    else
        receive(b, from, run);
}

void phase_fold(struct builder *b, struct grid grid, struct run run) {
    hand_over(b, grid, grid.guest, grid.host, run, plan_recv_reduce);
}

void phase_unfold(struct builder *b, struct grid grid, struct run run) {
    hand_over(b, grid, grid.host, grid.guest, run, plan_recv);
}

void phase_fold_block(struct builder *b, struct grid grid) {
    hand_over(b, grid, grid.guest, grid.host, work(grid.guest, 1), plan_recv);
}

void phase_unfold_blocks(struct builder *b, struct grid grid) {
    phase_unfold(b, grid, work(grid.guest + 1, grid.team.size - 1));
}

/* Each member starts with a different peer, so that none is everybody's first. */
static int digit_at(struct axis axis, int offset) {
    return modulo(axis.digit + offset, axis.length);
}

static void reduce_higher_peers(struct builder *b, struct grid grid, int a, struct run run) {
    for (int digit = grid.axes[a].digit + 1; digit < grid.axes[a].length; digit++)
        plan_recv_reduce(b, grid_peer(grid, a, digit), run);
}

void phase_halve(struct builder *b, struct grid grid, struct run area) {
    for (int a = grid.axis_count - 1; a >= 0; a--) {
        struct axis axis = grid.axes[a];
        for (int i = 1; i < axis.length; i++) {
            int digit = digit_at(axis, i);
            plan_send(b, grid_peer(grid, a, digit), grid_span(grid, area, a, digit));
        }

        struct run kept = grid_span(grid, area, a, axis.digit);
        for (int digit = axis.digit - 1; digit >= 0; digit--)
            plan_recv_reduce(b, grid_peer(grid, a, digit), kept);
        reduce_higher_peers(b, grid, a, kept);
    }
}

/* `sated` is the digit of a member that already has the line's blocks, or NOBODY. */
static void double_along(struct builder *b, struct grid grid, struct run area, int a, int sated) {
    struct axis axis = grid.axes[a];
    struct run held = grid_span(grid, area, a, axis.digit);
    for (int i = 1; i < axis.length; i++) {
        int to = digit_at(axis, i);
        int from = digit_at(axis, -i);
        if (to != sated)
            plan_send(b, grid_peer(grid, a, to), held);
        if (axis.digit != sated)
            plan_recv(b, grid_peer(grid, a, from), grid_span(grid, area, a, from));
    }
}

void phase_double(struct builder *b, struct grid grid, struct run area) {
    for (int a = 0; a < grid.axis_count; a++)
        double_along(b, grid, area, a, NOBODY);
}

void phase_halve_and_double(struct builder *b, struct grid grid) {
    struct run all = plan_split(b, grid.size);
    phase_fold(b, grid, all);
    phase_halve(b, grid, all);
    phase_double(b, grid, all);
    phase_unfold(b, grid, all);
}

struct run phase_share_outgoing(struct builder *b, struct grid grid, int first, int count) {
    struct team t = grid.team;
    struct run rows = plan_scratch_start(b);
    for (int source = first; source < first + count; source++)
        rows.count += plan_scratch_for(b, source, 0, t.size).count;

    plan_copy(b, outgoing(0, t.size), grid_shares(grid, rows, grid_share(grid), 1));
    phase_double(b, grid, rows);
    return rows;
}

/* In the tree that spans the grid from the root, a member has children on this many axes, and its
 * parent on the next. */
static int axes_shared_with_root(struct grid grid) {
    int a = 0;
    while (a < grid.axis_count && grid.axes[a].digit == grid.axes[a].root_digit)
        a++;
    return a;
}

static void move_parent_span(struct builder *b, struct grid grid, struct run area, int a,
                             message_function *move) {
    if (a < grid.axis_count)
        move(b, grid_peer(grid, a, grid.axes[a].root_digit),
             grid_span(grid, area, a, grid.axes[a].digit));
}

static void move_child_spans(struct builder *b, struct grid grid, struct run area, int a,
                             message_function *move) {
    for (int i = 1; i < grid.axes[a].length; i++) {
        int digit = digit_at(grid.axes[a], i);
        move(b, grid_peer(grid, a, digit), grid_span(grid, area, a, digit));
    }
}

void phase_gather_shares(struct builder *b, struct grid grid, struct run area) {
    int shared = axes_shared_with_root(grid);
    for (int a = 0; a < shared; a++)
        move_child_spans(b, grid, area, a, plan_recv);
    move_parent_span(b, grid, area, shared, plan_send);
}

void phase_scatter_and_double(struct builder *b, struct grid grid, struct run area) {
    int shared = axes_shared_with_root(grid);
    move_parent_span(b, grid, area, shared, plan_recv);
    for (int a = shared - 1; a >= 0; a--)
        move_child_spans(b, grid, area, a, plan_send);

    for (int a = 0; a < grid.axis_count; a++)
        double_along(b, grid, area, a, a <= shared ? grid.axes[a].root_digit : NOBODY);
}

/* Every member must group the line's operands alike, from the left, so those below this one are
 * combined with each other first. */
static void reduce_lower_peers(struct builder *b, struct grid grid, int a, struct run run) {
    int lower = grid.axes[a].digit;
    if (lower == 1)
        plan_recv_reduce(b, grid_peer(grid, a, 0), run);
    if (lower <= 1)
        return;

    struct run prefix = plan_scratch_like(b, run);
    plan_recv(b, grid_peer(grid, a, 0), prefix);
    for (int digit = 1; digit < lower; digit++)
        plan_recv_append(b, grid_peer(grid, a, digit), prefix);
    plan_prepend(b, prefix, run);
}

void phase_exchange_whole(struct builder *b, struct grid grid, struct run area) {
    for (int a = 0; a < grid.axis_count; a++) {
        for (int i = 1; i < grid.axes[a].length; i++)
            plan_send(b, grid_peer(grid, a, digit_at(grid.axes[a], i)), area);
        reduce_lower_peers(b, grid, a, area);
        reduce_higher_peers(b, grid, a, area);
    }
}

/* Reversing the bits twice gives the same number, so the shares move in swaps. */
static void swap_with_mirror(struct builder *b, struct grid grid, struct run area, int given,
                             int taken) {
    if (given == taken)
        return;
    int peer = grid_rank(grid, given == grid.member ? taken : given);
    plan_send(b, peer, grid_shares(grid, area, given, 1));
    plan_recv(b, peer, grid_shares(grid, area, taken, 1));
}

void phase_shares_to_mirror(struct builder *b, struct grid grid, struct run area) {
    swap_with_mirror(b, grid, area, grid_share(grid), grid_share(grid_mirrored(grid)));
}

void phase_shares_from_mirror(struct builder *b, struct grid grid, struct run area) {
    swap_with_mirror(b, grid, area, grid_share(grid_mirrored(grid)), grid_share(grid));
}
