/* Finds records by a 64-bit id, which must be their first field. All zeros is an empty index. */
#pragma once

#include "proto/base.h"

struct index {
    void *root;
};

/* Returns false if memory runs out. */
bool index_try_add(struct index *index, uint64_t *record);
void index_remove(struct index *index, uint64_t *record);
void *index_find(const struct index *index, uint64_t id);

/* Any one record, or NULL: for emptying it. */
void *index_any(const struct index *index);
