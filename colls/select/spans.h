/* Cuts all sizes into spans within which the same rules win. */
#pragma once

#include "colls/select/rule.h"

/* It ends where the next begins. */
struct span {
    uint64_t min_bytes;
    const struct rule *winners[ASPECTS]; /* NULL where no rule chooses. */
    size_t next_open[ASPECTS];           /* Once it is won, so are the spans up to this index. */
};

static inline size_t spans_needed(size_t claim_count) {
    return 2 * claim_count + 1;
}

/* A rule, and the sizes that it matches in the group at hand. */
struct claim {
    const struct rule *rule;
    struct interval bytes;
};

/* Claims are in order of precedence, and from `first_built_in` on they also get what the earlier
 * ones defer. Returns the number of spans, in O(n log n). */
size_t spans_decide(const struct claim *claims, size_t claim_count, size_t first_built_in,
                    struct span *spans);
