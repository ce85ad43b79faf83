#include "colls/algorithms/phases/grid.h"

/* Where part `index` begins when `total` is cut into `parts` that differ by at most one. */
static int boundary(int total, int parts, int index) {
    return (int)((int64_t)index * total / parts);
}

static int member_of(struct grid grid, int rank) {
    return (int)(((int64_t)(rank + 1) * grid.size - 1) / grid.team.size);
}

int grid_rank(struct grid grid, int member) {
    if (member == member_of(grid, grid.team.root))
        return grid.team.root;
    return boundary(grid.team.size, grid.size, member);
}

int grid_peer(struct grid grid, int axis, int digit) {
    struct axis line = grid.axes[axis];
    return grid_rank(grid, grid.member + (digit - line.digit) * line.stride);
}

/* How many members the first `axes` axes join. */
static int volume(const struct grid *grid, int axes) {
    int product = 1;
    for (int i = 0; i < axes; i++)
        product *= grid->axes[i].length;
    return product;
}

static struct grid grid_without_axes(struct team t, int size) {
    struct grid grid = {.team = t, .size = size, .guest = NOBODY};
    grid.member = member_of(grid, t.rank);
    grid.host = grid_rank(grid, grid.member);

    int first = boundary(t.size, size, grid.member);
    if (boundary(t.size, size, grid.member + 1) - first == 2)
        grid.guest = grid.host == first ? first + 1 : first;
    return grid;
}

static void add_axis(struct grid *grid, int length) {
    int stride = volume(grid, grid->axis_count);
    grid->axes[grid->axis_count++] = (struct axis){
        .length = length,
        .digit = grid->member / stride % length,
        .root_digit = member_of(*grid, grid->team.root) / stride % length,
        .stride = stride,
    };
}

struct grid grid_folded(struct team t, int radix) {
    int power = 1;
    while (power <= t.size / radix)
        power *= radix;

    struct grid grid = grid_without_axes(t, t.size - t.size % power);
    if (t.rank != grid.guest)
        for (int left = grid.size; left > 1; left /= MIN(left, radix))
            add_axis(&grid, MIN(left, radix));
    return grid;
}

static bool power_reaches(int base, int exponent, int target) {
    int64_t power = 1;
    for (int i = 0; i < exponent && power < target; i++)
        power *= base;
    return power >= target;
}

struct grid grid_mesh(struct team t, int axes) {
    struct grid grid = grid_without_axes(t, t.size);
    for (int left = t.size; left > 1; axes--) {
        int length = 2;
        while (left % length != 0 || !power_reaches(length, axes, left))
            length++;
        add_axis(&grid, length);
        left /= length;
    }
    return grid;
}

struct grid grid_mirrored(struct grid grid) {
    struct grid mirrored = grid;
    for (int i = 0; i < grid.axis_count; i++)
        mirrored.axes[i] = grid.axes[grid.axis_count - 1 - i];
    return mirrored;
}

int grid_share(struct grid grid) {
    int share = 0;
    for (int i = grid.axis_count - 1; i >= 0; i--)
        share = share * grid.axes[i].length + grid.axes[i].digit;
    return share;
}

struct run grid_shares(struct grid grid, struct run area, int first, int count) {
    int shares = volume(&grid, grid.axis_count);
    int begin = boundary(area.count, shares, first);
    return run_part(area, begin, boundary(area.count, shares, first + count) - begin);
}

struct run grid_span(struct grid grid, struct run area, int axis, int digit) {
    int span = volume(&grid, axis);
    int own = grid_share(grid) / span;
    return grid_shares(grid, area, (own + digit - grid.axes[axis].digit) * span, span);
}
