#include "proto/index.h"

#include <search.h>

static int compare_ids(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool index_try_add(struct index *index, uint64_t *record) {
    return tsearch(record, &index->root, compare_ids) != NULL;
}

void index_remove(struct index *index, uint64_t *record) {
    tdelete(record, &index->root, compare_ids);
}

void *index_find(const struct index *index, uint64_t id) {
    void **node = tfind(&id, &index->root, compare_ids);
    return node ? *node : NULL;
}

void *index_any(const struct index *index) {
    return index->root ? *(void **)index->root : NULL;
}
