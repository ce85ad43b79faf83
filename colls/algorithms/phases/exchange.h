/* Phases on a grid: the halving, doubling and folding of the recursive algorithms. */
#pragma once

#include "colls/algorithms/phases/grid.h"

/* Between a guest and its host. Each does nothing for a rank that is neither. */
void phase_fold(struct builder *b, struct grid grid, struct run run);   /* Reduces at the host. */
void phase_unfold(struct builder *b, struct grid grid, struct run run); /* Copies to the guest. */

/* Leaves each member's share of `area` reduced on that member. It starts on the last axis, so on a
 * mirrored grid the nearest members combine first, which keeps the operands in rank order. */
void phase_halve(struct builder *b, struct grid grid, struct run area);

/* Expects each member's share on that member, and leaves all of `area` everywhere. */
void phase_double(struct builder *b, struct grid grid, struct run area);

/* A whole allreduce: splits the work area into shares, folds, halves, doubles and unfolds. */
void phase_halve_and_double(struct builder *b, struct grid grid);

/* Expects each share on its member, and leaves all of `area` on the root. */
void phase_gather_shares(struct builder *b, struct grid grid, struct run area);

/* Broadcasts `area` by scattering the shares and doubling. Nobody gets a block twice. */
void phase_scatter_and_double(struct builder *b, struct grid grid, struct run area);

/* Reduces all of `area` on every member, in rank order and as one and the same expression. */
void phase_exchange_whole(struct builder *b, struct grid grid, struct run area);

/* On a hypercube, moves each share between its owner there and its owner on the mirrored grid. */
void phase_shares_to_mirror(struct builder *b, struct grid grid, struct run area);
void phase_shares_from_mirror(struct builder *b, struct grid grid, struct run area);

/* The fold of an allgather: the guest hands in its block, and at the end gets all the others. */
void phase_fold_block(struct builder *b, struct grid grid);
void phase_unfold_blocks(struct builder *b, struct grid grid);

/* In an alltoall, gathers all outgoing blocks of the `count` ranks from `first` on, who make up the
 * unfolded grid. Returns them as scratch, one rank's row after another. */
struct run phase_share_outgoing(struct builder *b, struct grid grid, int first, int count);
