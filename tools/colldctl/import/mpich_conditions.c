#include "tools/colldctl/import/mpich.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Tests that hold where a trait is in a range that touches one end of its domain. */
static const struct {
    const char *key;
    enum trait trait;
    struct interval holds;
} trait_tests[] = {
    {"comm_size=pow2", TRAIT_RANKS_POWER_OF_TWO, {1, 1}},
    {"comm_size=node_comm_size", TRAIT_NODES, {1, 1}},
    {"comm_hierarchy=parent", TRAIT_RANKS_PER_NODE, {2, UINT64_MAX}},
    {"comm_hierarchy=flat", TRAIT_RANKS_PER_NODE, {1, 1}},
    {"comm_hierarchy=node", TRAIT_RANKS_PER_NODE, {1, 1}},
    {"comm_hierarchy=node_roots", TRAIT_RANKS_PER_NODE, {1, 1}},
    {"is_commutative=yes", TRAIT_COMMUTATIVE, {1, 1}},
    {"is_commutative=no", TRAIT_COMMUTATIVE, {0, 0}},
    {"is_op_built_in=yes", TRAIT_COMMUTATIVE, {1, 1}},
    {"is_op_built_in=no", TRAIT_COMMUTATIVE, {0, 0}},
    {"is_node_consecutive=yes", TRAIT_CONSECUTIVE, {1, 1}},
    {"is_node_consecutive=no", TRAIT_CONSECUTIVE, {0, 0}},
};

/* Tests of what a table cannot see, by the start of their keys. */
static const struct {
    const char *prefix;
    const char *omission; /* NULL if every call passes. Otherwise none does. */
} fixed_tests[] = {
    {"comm_type=intra", NULL},
    {"comm_type=inter", "colld has no groups with two sides"},
    {"is_multi_threaded=no", NULL},
    {"is_multi_threaded=yes", "threads make no difference to colld's choice"},
    {"count<", "a table sees bytes, not elements, so calls go on to the next test"},
};

/* Tests that are read as something close to what they mean. */
static const struct {
    const char *prefix;
    const char *omission;
} approximations[] = {
    {"is_op_built_in=no", "a user's commutative operation counts as built in"},
    {"comm_avg_ppn<", "the fullest node stands in for the average"},
};

const char *key_after(const char *key, const char *prefix) {
    return strncmp(key, prefix, strlen(prefix)) == 0 ? key + strlen(prefix) : NULL;
}

bool key_is_always_true(const char *key) {
    const char *equals = strrchr(key, '=');
    return strcmp(equals ? equals + 1 : key, "any") == 0;
}

bool key_number(struct import *import, const char *text, uint64_t *value) {
    char *end;
    *value = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && *value < LARGEST_NUMBER) ||
           import_fail(import, "expected a whole number, not \"%s\"", text);
}

static bool pass_all_or_none(bool all, struct branch *rest, struct branch *taken) {
    (all ? rest : taken)->dead = true;
    return true;
}

static bool split_trait(enum trait trait, struct interval holds, struct branch *rest,
                        struct branch *taken) {
    taken->dead |= !region_narrow(&taken->calls, trait, holds.min, holds.max);
    if (holds.min > trait_domain(trait).min)
        rest->dead |= !region_narrow(&rest->calls, trait, 0, holds.min - 1);
    else
        rest->dead |= !region_narrow(&rest->calls, trait, holds.max + 1, UINT64_MAX);
    return true;
}

/* `bound` is what follows the '<'. */
static bool split_below(struct import *import, enum trait trait, const char *bound,
                        struct branch *rest, struct branch *taken) {
    bool inclusive = *bound == '=';
    uint64_t limit;
    if (!key_number(import, bound + inclusive, &limit))
        return false;
    if (limit + inclusive == 0)
        return pass_all_or_none(false, rest, taken);
    return split_trait(trait, (struct interval){0, limit + inclusive - 1}, rest, taken);
}

static enum trait size_trait(struct import *import, const struct branch *branch, bool total) {
    if (branch->collective < 0)
        return TRAIT_BYTES;
    const struct collective_info *info = &collectives[branch->collective];
    if (collective_is_sizeless(branch->collective))
        import_omit(import, "the size of every %s counts as 0", info->name);
    else if (info->sizes == SIZES_KNOWN)
        import_omit(import, "every block counts as the largest, not as itself");
    else if (total && (info->family == FAMILY_GATHER || info->family == FAMILY_SCATTER))
        import_omit(import, "MPICH counts elements here, and the table counts bytes");

    if (total == collective_is_per_rank(info))
        return TRAIT_BYTES;
    return total ? TRAIT_TOTAL_BYTES : TRAIT_BLOCK_BYTES;
}

static bool split_collective(struct import *import, const char *name, struct branch *taken) {
    taken->collective = collective_find(name);
    taken->dead |= taken->collective < 0;
    if (taken->collective >= 0)
        return true;
    if (name[0] == 'i' && collective_find(name + 1) >= 0)
        import_omit(import, "a nonblocking call gets the same algorithm as a blocking one");
    else if (strstr(name, "neighbor_"))
        import_omit(import, "colld has no neighbourhood collectives");
    else
        return import_fail(import, "the collective is unknown");
    return true;
}

static bool split_regular(struct import *import, bool wanted, struct branch *rest,
                          struct branch *taken) {
    bool regular = rest->collective < 0 || collectives[rest->collective].sizes == SIZES_EQUAL;
    if (wanted && !regular)
        import_omit(import, "counts that are given for each rank are taken to differ");
    return pass_all_or_none(wanted == regular, rest, taken);
}

static bool split_in_place(struct import *import, bool wanted, struct branch *rest,
                           struct branch *taken) {
    if (rest->collective < 0 || collective_shows_in_place(rest->collective))
        return split_trait(TRAIT_IN_PLACE, (struct interval){wanted, wanted}, rest, taken);
    if (wanted)
        import_omit(import, "a table cannot see whether this collective is in place");
    return pass_all_or_none(!wanted, rest, taken);
}

/* Returns false if no list has the key. */
static bool split_listed(struct import *import, const char *key, struct branch *rest,
                         struct branch *taken) {
    for (size_t i = 0; i < ARRAY_LEN(approximations); i++)
        if (key_after(key, approximations[i].prefix))
            import_omit(import, "%s", approximations[i].omission);
    for (size_t i = 0; i < ARRAY_LEN(trait_tests); i++)
        if (strcmp(key, trait_tests[i].key) == 0)
            return split_trait(trait_tests[i].trait, trait_tests[i].holds, rest, taken);
    for (size_t i = 0; i < ARRAY_LEN(fixed_tests); i++) {
        if (!key_after(key, fixed_tests[i].prefix))
            continue;
        if (fixed_tests[i].omission)
            import_omit(import, "%s", fixed_tests[i].omission);
        return pass_all_or_none(!fixed_tests[i].omission, rest, taken);
    }
    return false;
}

bool mpich_split(struct import *import, const char *key, struct branch *rest,
                 struct branch *taken) {
    *taken = *rest;
    if (key_is_always_true(key))
        return pass_all_or_none(true, rest, taken);
    if (split_listed(import, key, rest, taken))
        return true;
    if (strcmp(key, "is_block_regular=yes") == 0 || strcmp(key, "is_block_regular=no") == 0)
        return split_regular(import, strstr(key, "=yes"), rest, taken);
    if (strcmp(key, "is_sendbuf_inplace=yes") == 0 || strcmp(key, "is_sendbuf_inplace=no") == 0)
        return split_in_place(import, strstr(key, "=yes"), rest, taken);

    const char *value = key_after(key, "collective=");
    if (value)
        return split_collective(import, value, taken);
    value = strchr(key, '<');
    if (key_after(key, "comm_size<"))
        return split_below(import, TRAIT_RANKS, value + 1, rest, taken);
    if (key_after(key, "comm_avg_ppn<"))
        return split_below(import, TRAIT_RANKS_PER_NODE, value + 1, rest, taken);
    if (key_after(key, "avg_msg_size<") || key_after(key, "total_msg_size<"))
        return split_below(import, size_trait(import, rest, key[0] == 't'), value + 1, rest, taken);
    return import_fail(import, "the key is unknown");
}
