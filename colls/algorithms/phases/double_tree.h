/* Two binary trees under one root, each carrying one of two work blocks. A rank with children in
 * one tree is a leaf of the other, so it sends no more than it receives (Sanders, Speck and Träff,
 * 2009). */
#pragma once

#include "colls/plan/builder.h"

enum { DOUBLE_TREE_BLOCKS = 2 };

void phase_double_tree_bcast(struct builder *b, struct team t);
void phase_double_tree_reduce(struct builder *b, struct team t);
