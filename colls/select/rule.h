/* One rule of a table: the calls that it matches, and what it chooses for them. */
#pragma once

#include "colls/select/region.h"

/* How many collectives a rule covers, from the fewest to the most. */
enum scope { SCOPE_COLLECTIVE, SCOPE_FAMILY, SCOPE_ANY };

/* Who takes part in the algorithm, by the value of `flat`. */
extern const char *const level_names[2];

extern const char *const local_names[LOCAL_METHODS];

enum { NO_ALGORITHM = -1, DEFAULT_RADIX = 2, MAX_TABLE_RADIX = UINT8_MAX };

struct rule {
    struct region conditions;
    enum scope scope;
    enum collective collective; /* Unless the scope is SCOPE_ANY. */
    const char *source;         /* The name of its table. */
    uint32_t line;

    uint32_t chunk_bytes;         /* 0 leaves it to a later rule. */
    int16_t algorithms[FAMILIES]; /* What the name means in each family that the rule covers. */
    bool names_algorithm;         /* If not, that and the next two are left to a later rule. */
    bool flat;
    uint8_t radix;
    bool names_local;
    enum local_method local;
    bool declines; /* It leaves its calls to MPI, and chooses nothing for jobs that have none. */
    bool defers;   /* It chooses nothing, and passes over the rest of its table. */
};

/* The built-in table's name, and what a rule that defers to it has for an algorithm. */
#define BUILT_IN "built-in"

/* What a rule that declines has for an algorithm. */
#define TO_MPI "mpi"

/* What is chosen by the first rule that says anything about it. */
enum aspect { ASPECT_ALGORITHM, ASPECT_CHUNK, ASPECT_LOCAL, ASPECT_OFFLOAD, ASPECTS };

static inline bool rule_settles(const struct rule *rule, enum aspect aspect) {
    const bool settles[ASPECTS] = {[ASPECT_ALGORITHM] = rule->names_algorithm,
                                   [ASPECT_CHUNK] = rule->chunk_bytes > 0,
                                   [ASPECT_LOCAL] = rule->names_local,
                                   [ASPECT_OFFLOAD] = rule->names_algorithm || rule->declines};
    return rule->defers || settles[aspect];
}

/* Matches every call and chooses nothing. */
struct rule rule_empty(uint32_t line);

/* The same for one collective, or for the family that has its name. */
struct rule rule_for(enum collective collective);
void rule_set_algorithm(struct rule *rule, int algorithm);

/* The rule for `collective` that makes `choice`, whatever the call. */
struct rule rule_making(enum collective collective, const struct choice *choice);

/* Rules in the order in which they are tried. */
struct rules {
    const struct rule *items;
    size_t count;
};

bool rule_covers(const struct rule *rule, enum collective collective);

const char *rule_collective_name(const struct rule *rule);

/* The rest are for the rules of a table, which name an algorithm for at most one family. */
int rule_algorithm(const struct rule *rule);
const char *rule_algorithm_name(const struct rule *rule);

struct rule_text {
    char text[1024];
};

/* The rule in normal form, which parses to the same rule; and its part before "->". */
struct rule_text rule_describe(const struct rule *rule);
struct rule_text rule_describe_calls(const struct rule *rule);

/* As it would follow "->". A chunk of 0 is left out. */
struct rule_text choice_describe(enum collective collective, const struct choice *choice);

/* Exactly, in the largest unit that divides it: "64K". */
struct rule_text bytes_describe(uint64_t bytes);
