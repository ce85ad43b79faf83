#include "client/adjoint/shadows.h"

#include "client/adjoint/elements.h"

#include <search.h>
#include <stdlib.h>

struct shadow {
    uintptr_t start;
    uintptr_t end;
    char *derivatives;
};

/* Ranges that overlap count as equal. */
static int compare(const void *left, const void *right) {
    const struct shadow *a = left;
    const struct shadow *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct shadow range_of(const void *values, size_t bytes) {
    return (struct shadow){.start = (uintptr_t)values, .end = size_sum((uintptr_t)values, bytes)};
}

static struct shadow *find_overlap(const struct shadows *shadows, const struct shadow *range) {
    struct shadow **found = tfind(range, &shadows->tree, compare);
    return found ? *found : NULL;
}

static void remove_overlaps(struct shadows *shadows, struct shadow range) {
    for (struct shadow *old; range.start < range.end && (old = find_overlap(shadows, &range));) {
        tdelete(old, &shadows->tree, compare);
        free(old);
    }
}

static bool insert(struct shadows *shadows, struct shadow shadow) {
    struct shadow *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = shadow;
    if (tsearch(copy, &shadows->tree, compare))
        return true;
    free(copy);
    return false;
}

bool shadows_set(struct shadows *shadows, const void *values, void *derivatives, size_t bytes) {
    struct shadow shadow = range_of(values, bytes);
    shadow.derivatives = derivatives;
    if (!derivatives || bytes == 0) {
        remove_overlaps(shadows, shadow);
        return true;
    }
    struct shadow *reused = find_overlap(shadows, &shadow);
    if (!reused)
        return insert(shadows, shadow);
    remove_overlaps(shadows, (struct shadow){.start = shadow.start, .end = reused->start});
    remove_overlaps(shadows, (struct shadow){.start = reused->end, .end = shadow.end});
    *reused = shadow;
    return true;
}

void *shadows_find(const struct shadows *shadows, const void *values, size_t bytes) {
    struct shadow range = range_of(values, bytes);
    const struct shadow *shadow = find_overlap(shadows, &range);
    if (!shadow || range.start < shadow->start || range.end > shadow->end)
        return NULL;
    return shadow->derivatives + (range.start - shadow->start);
}

void shadows_fini(struct shadows *shadows) {
    tdestroy(shadows->tree, free);
}
