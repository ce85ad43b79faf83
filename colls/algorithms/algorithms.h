/* All that an algorithm's file needs: the builder, the shared phases and its own prototype. */
#pragma once

#include "colls/algorithms/phases/circulant.h"
#include "colls/algorithms/phases/double_tree.h"
#include "colls/algorithms/phases/exchange.h"
#include "colls/algorithms/phases/ring.h"
#include "colls/algorithms/phases/tree.h"

#define ALGORITHM(family, pattern, ...) algorithm_function family##_##pattern;
#include "colls/algorithms/algorithms.def"
#undef ALGORITHM
