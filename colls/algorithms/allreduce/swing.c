/* Halving and doubling with partners that swing from side to side, so that on a torus they are
 * fewer hops away (De Sensi et al., 2024). Swing's whole-vector form is left out: its ranks
 * would group the operands differently. */
#include "colls/algorithms/algorithms.h"

/* 1, -1, 3, -5, 11, ...: even members add the distance, and odd ones subtract it. */
static int partner_in(struct grid grid, int round) {
    int distance = 1;
    for (int i = 0; i < round; i++)
        distance = 1 - 2 * distance;
    return modulo(grid.member + (grid.member % 2 == 0 ? distance : -distance), grid.size);
}

/* Members who meet in later rounds must keep the same half now. The even ones among them agree in
 * their lowest round + 2 bits, so the highest of those chooses; an odd one follows its next
 * partner. */
static int half_kept(struct grid grid, int round) {
    if (round == grid.axis_count - 1)
        return grid.member % 2;
    int even = grid.member % 2 == 0 ? grid.member : partner_in(grid, round + 1);
    return even >> (round + 1) & 1;
}

static struct axis swing_axis(struct grid grid, int round) {
    int digit = half_kept(grid, round);
    int distance = partner_in(grid, round) - grid.member;
    return (struct axis){.length = 2, .digit = digit, .stride = digit == 0 ? distance : -distance};
}

void allreduce_swing(struct builder *b, struct team t) {
    struct grid grid = grid_folded(t, 2);
    for (int round = 0; round < grid.axis_count; round++)
        grid.axes[grid.axis_count - 1 - round] = swing_axis(grid, round);
    phase_halve_and_double(b, grid);
}
