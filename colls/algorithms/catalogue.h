/* The list of algorithms, and what each one needs. */
#pragma once

#include "colls/plan/builder.h"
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

/* In any letter case. Returns -1 if there is none. */
int collective_find(const char *name);

/* Looks up a name or an alias, in any letter case. Returns -1 if the family has none. */
int algorithm_find(enum family family, const char *name);

/* `algorithm` if its needs are met, or else the first of its stated neighbours whose needs are. */
int algorithm_resolve(int algorithm, struct situation situation);

enum need {
    NEEDS_COMMUTATIVE = 1 << 0,
    NEEDS_KNOWN_SIZES = 1 << 1, /* It passes on the blocks of others. */
    NEEDS_POWER_OF_TWO = 1 << 2,
    NEEDS_EVEN = 1 << 3,       /* Or a single participant. */
    NEEDS_SMALL_TEAM = 1 << 4, /* Its scratch grows with the team: at most SMALL_TEAM. */
    NEEDS_END = 1 << 5,
};
enum { SMALL_TEAM = 64 };

/* Where an alias comes from. colld's own name the patterns that it serves with another's plan. */
enum library {
    LIBRARY_COLLD,
    LIBRARY_SIMGRID,
    LIBRARY_MVAPICH2,
    LIBRARY_OPENMPI,
    LIBRARY_MPICH,
    LIBRARY_UCC,
    LIBRARIES
};

struct algorithm_info {
    const char *name;
    enum family family;
    unsigned needs;
    algorithm_function *write;
    const char *neighbour; /* What it gives way to when its needs are not met. */
    const char *radix;     /* What team.radix means to it, or NULL if nothing. */

    /* Names between spaces, or NULL. algorithm_find takes one as "library:name", or bare if it
     * has only one meaning in the family. */
    const char *aliases[LIBRARIES];
};

const struct algorithm_info *algorithm_info(int algorithm);
bool algorithm_serves(int algorithm, struct situation situation);

const char *need_name(enum need need);
const char *library_name(enum library library);
