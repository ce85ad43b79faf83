#include "colls/select/spans.h"

#include <stdlib.h>

static int span_compare(const void *left, const void *right) {
    uint64_t a = ((const struct span *)left)->min_bytes;
    uint64_t b = ((const struct span *)right)->min_bytes;
    return (a > b) - (a < b);
}

/* A span begins wherever a rule begins or stops matching. */
static size_t spans_cut(const struct claim *claims, size_t claim_count, struct span *spans) {
    size_t cuts = 1;
    spans[0].min_bytes = 0;
    for (size_t i = 0; i < claim_count; i++) {
        struct interval bytes = claims[i].bytes;
        if (bytes.min > 0)
            spans[cuts++].min_bytes = bytes.min;
        if (bytes.max < UINT64_MAX)
            spans[cuts++].min_bytes = bytes.max + 1;
    }
    qsort(spans, cuts, sizeof *spans, span_compare);

    size_t count = 0;
    for (size_t i = 0; i < cuts; i++) {
        if (count > 0 && spans[i].min_bytes == spans[count - 1].min_bytes)
            continue;
        spans[count] = (struct span){.min_bytes = spans[i].min_bytes};
        count++;
    }
    return count;
}

/* The first span from `start` on that lacks a winner, or `count`. It shortens the way for the next
 * search, so that many overlapping rules do not each walk over all that the others have won. */
static size_t first_open(struct span *spans, size_t count, enum aspect aspect, size_t start) {
    size_t open = start;
    while (open < count && spans[open].winners[aspect])
        open = spans[open].next_open[aspect];
    while (start < open) {
        size_t next = spans[start].next_open[aspect];
        spans[start].next_open[aspect] = open;
        start = next;
    }
    return open;
}

static void spans_claim(struct span *spans, size_t count, enum aspect aspect,
                        const struct claim *claim) {
    struct interval bytes = claim->bytes;
    struct span key = {.min_bytes = bytes.min};
    const struct span *first = bsearch(&key, spans, count, sizeof *spans, span_compare);
    size_t i = first - spans;
    while ((i = first_open(spans, count, aspect, i)) < count && spans[i].min_bytes <= bytes.max) {
        spans[i].winners[aspect] = claim->rule;
        spans[i].next_open[aspect] = i + 1;
    }
}

static void spans_reopen_deferred(struct span *spans, size_t count, enum aspect aspect) {
    for (size_t i = 0; i < count; i++) {
        spans[i].next_open[aspect] = i + 1;
        if (spans[i].winners[aspect] && spans[i].winners[aspect]->defers)
            spans[i].winners[aspect] = NULL;
    }
}

size_t spans_decide(const struct claim *claims, size_t claim_count, size_t first_built_in,
                    struct span *spans) {
    size_t count = spans_cut(claims, claim_count, spans);
    for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
        for (size_t i = 0; i < claim_count; i++) {
            if (i == first_built_in)
                spans_reopen_deferred(spans, count, aspect);
            if (rule_settles(claims[i].rule, aspect))
                spans_claim(spans, count, aspect, &claims[i]);
        }
    }
    return count;
}
