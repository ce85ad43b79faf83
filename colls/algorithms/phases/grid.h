/* Grids: a team seen as numbers with one digit per axis. Recursive algorithms exchange along one
 * axis after another, and a hypercube is the grid whose axes all have length 2.
 *
 * A team that does not fill a grid is folded into it: some pairs of adjacent ranks count as one
 * member, the host, while its guest sits out. Members therefore stay in rank order. */
#pragma once

#include "colls/plan/builder.h"

enum { MAX_AXES = 31, NOBODY = -1 };

/* The line of members that differ from this one in a single digit. */
struct axis {
    int length;
    int digit;      /* This member's place on the line. */
    int root_digit; /* The root's place on its own, parallel line. */
    int stride;     /* From one member of the line to the next. */
};

struct grid {
    struct team team;
    int size; /* In members. */
    int member;
    int host; /* The ranks of this member, if it is a pair. Otherwise the guest is NOBODY. */
    int guest;
    int axis_count; /* 0 for a guest, so that every exchange passes it by. */
    struct axis axes[MAX_AXES];
};

/* The largest grid whose axes have length `radix`, but for a shorter last one. The first axis joins
 * the nearest members. The root is never a guest. */
struct grid grid_folded(struct team t, int radix);

/* The whole team on at most `axes` axes, as equal in length as its factors allow. */
struct grid grid_mesh(struct team t, int axes);

/* The same grid with the farthest members on the first axis. */
struct grid grid_mirrored(struct grid grid);

int grid_rank(struct grid grid, int member);
int grid_peer(struct grid grid, int axis, int digit);

/* An area is cut into one share for each member, numbered by its digits with the first axis lowest.
 * Unless the grid is mirrored, a member's share of a block per rank is the blocks of its ranks. */
int grid_share(struct grid grid);
struct run grid_shares(struct grid grid, struct run area, int first, int count);

/* The shares that the peer at `digit` has together with all whom it meets on earlier axes. */
struct run grid_span(struct grid grid, struct run area, int axis, int digit);
