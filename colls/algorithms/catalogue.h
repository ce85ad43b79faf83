/* The list of algorithms, and what each one needs. */
#pragma once

#include "proto/collective.h"

/* What decides whether an algorithm can serve a call. */
struct situation {
    int participants;
    bool ordered;       /* The operation is not commutative. */
    bool sizes_private; /* So a participant cannot pass on the blocks of others. */
};

/* Algorithms are numbered from 0. */
int algorithm_count(void);
const char *algorithm_name(int algorithm);
enum family algorithm_family(int algorithm);

/* Looks up a name or an alias, in any letter case. Returns -1 if the family has none. */
int algorithm_find(enum family family, const char *name);

/* `algorithm` if its needs are met, or else the first of its stated neighbours whose needs are. */
int algorithm_resolve(int algorithm, struct situation situation);
