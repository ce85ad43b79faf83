/* Cuts all sizes into spans within which the same rules win. */
#pragma once

#include "colls/select/rule.h"

/* What is chosen by the first rule that says anything about it. */
enum aspect { ASPECT_ALGORITHM, ASPECT_CHUNK, ASPECTS };

/* It ends where the next begins. */
struct span {
    uint64_t min_bytes;
    const struct rule *winners[ASPECTS]; /* NULL where no rule chooses. */
    size_t next_open[ASPECTS];           /* Once it is won, so are the spans up to this index. */
};

static inline size_t spans_needed(size_t rule_count) {
    return 2 * rule_count + 1;
}

/* Looks only at the rules' conditions on bytes. Returns the number of spans, in O(n log n). */
size_t spans_decide(const struct rule *const *rules, size_t rule_count, struct span *spans);
