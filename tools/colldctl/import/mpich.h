/* The two kinds of key in MPICH's selection tree: tests, and the leaves that they lead to. */
#pragma once

#include "tools/colldctl/import/import.h"

/* The calls that reach some place in the tree. */
struct branch {
    int collective; /* -1 until a test has named it. */
    struct region calls;
    bool dead; /* None do. */
};

/* Moves the calls that pass the test `key` from `rest` to `taken`. Returns false on an error. */
bool mpich_split(struct import *import, const char *key, struct branch *rest, struct branch *taken);

/* What follows `prefix` in `key`, or NULL. */
const char *key_after(const char *key, const char *prefix);
bool key_is_always_true(const char *key);
bool key_number(struct import *import, const char *text, uint64_t *value);
