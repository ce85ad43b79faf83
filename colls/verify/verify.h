/* The verifier. It proves plans right for every operation, block size and timing at once.
 * docs/algorithms.md lists what it proves. */
#pragma once

#include "colls/verify/plan_set.h"

enum { MAX_VERIFIED_RANKS = 1024 }; /* Memory grows with the square, and then nears 1 GiB. */

/* Proves the plans in place and not. Of `needs`, a set of enum need, it takes these: without
 * NEEDS_COMMUTATIVE the operands must be in rank order, and without NEEDS_KNOWN_SIZES nobody may
 * handle another's block in a family that has private sizes. */
bool verify_plans(const struct plan_set *set, unsigned needs, struct finding *finding);

struct proof {
    int cases;        /* How many teams were tried. */
    struct team team; /* The last, to which the finding belongs. */
    struct finding finding;
};

/* Proves an algorithm for `size` participants, or for the standard sizes if that is 0: 1 to 64 and
 * some larger ones. Sizes that it does not serve are left out. Each size is tried with roots at the
 * ends and in the middle, and with several radixes. It stops at the first failure. */
struct proof verify_algorithm(int algorithm, int size);
