#include "colls/algorithms/catalogue.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

#include "colls/algorithms/algorithms.h"
#include "proto/choice.h"

/* The vocabulary of algorithms.def. */
#define FAMILY_OF_barrier FAMILY_BARRIER
#define FAMILY_OF_bcast FAMILY_BCAST
#define FAMILY_OF_reduce FAMILY_REDUCE
#define FAMILY_OF_allreduce FAMILY_ALLREDUCE
#define FAMILY_OF_gather FAMILY_GATHER
#define FAMILY_OF_scatter FAMILY_SCATTER
#define FAMILY_OF_allgather FAMILY_ALLGATHER
#define FAMILY_OF_alltoall FAMILY_ALLTOALL
#define FAMILY_OF_reduce_scatter FAMILY_REDUCE_SCATTER
#define FAMILY_OF_scan FAMILY_SCAN
#define NEEDS(what, otherwise) .needs = (what), .neighbour = #otherwise
#define RADIX(meaning) .radix = (meaning)
#define COLLD(names) .aliases[LIBRARY_COLLD] = (names)
#define SIMGRID(names) .aliases[LIBRARY_SIMGRID] = (names)
#define MVAPICH2(names) .aliases[LIBRARY_MVAPICH2] = (names)
#define OPENMPI(names) .aliases[LIBRARY_OPENMPI] = (names)
#define MPICH(names) .aliases[LIBRARY_MPICH] = (names)
#define UCC(names) .aliases[LIBRARY_UCC] = (names)
#define ALGORITHM(kind, pattern, ...) \
    {.name = #pattern, .family = FAMILY_OF_##kind, .write = kind##_##pattern, __VA_ARGS__},

static const struct algorithm_info algorithms[] = {
#include "colls/algorithms/algorithms.def"
};
_Static_assert(ARRAY_LEN(algorithms) <= MAX_ALGORITHMS, "raise MAX_ALGORITHMS");

int algorithm_count(void) {
    return ARRAY_LEN(algorithms);
}

const struct algorithm_info *algorithm_info(int algorithm) {
    assert(algorithm >= 0 && algorithm < algorithm_count());
    return &algorithms[algorithm];
}

const char *algorithm_name(int algorithm) {
    return algorithm_info(algorithm)->name;
}

enum family algorithm_family(int algorithm) {
    return algorithm_info(algorithm)->family;
}

const char *need_name(enum need need) {
    switch (need) {
    case NEEDS_COMMUTATIVE:
        return "commutative";
    case NEEDS_KNOWN_SIZES:
        return "known_sizes";
    case NEEDS_POWER_OF_TWO:
        return "power_of_two";
    case NEEDS_EVEN:
        return "even";
    case NEEDS_SMALL_TEAM:
        return "small_team";
    default:
        return "unknown";
    }
}

const char *library_name(enum library library) {
    static const char *const names[LIBRARIES] = {
        [LIBRARY_COLLD] = "colld",       [LIBRARY_SIMGRID] = "simgrid",
        [LIBRARY_MVAPICH2] = "mvapich2", [LIBRARY_OPENMPI] = "openmpi",
        [LIBRARY_MPICH] = "mpich",       [LIBRARY_UCC] = "ucc",
    };
    return names[library];
}

static bool list_contains(const char *list, const char *name) {
    while (list && *list) {
        size_t length = strcspn(list, " ");
        if (strncasecmp(list, name, length) == 0 && name[length] == '\0')
            return true;
        list += length + strspn(list + length, " ");
    }
    return false;
}

/* `name` without its prefix "library:", if it has that one. */
static const char *strip_library(const char *name, enum library library) {
    size_t length = strlen(library_name(library));
    bool has_prefix = strncasecmp(name, library_name(library), length) == 0 && name[length] == ':';
    return has_prefix ? name + length + 1 : name;
}

static bool has_alias(const struct algorithm_info *info, const char *name) {
    for (enum library library = 0; library < LIBRARIES; library++)
        if (list_contains(info->aliases[library], strip_library(name, library)))
            return true;
    return false;
}

int collective_find(const char *name) {
    for (int collective = 0; collective < COLLECTIVES; collective++)
        if (strcasecmp(collectives[collective].name, name) == 0)
            return collective;
    return -1;
}

int algorithm_find(enum family family, const char *name) {
    int found = -1;
    int meanings = 0;
    for (int i = 0; i < algorithm_count(); i++) {
        const struct algorithm_info *info = &algorithms[i];
        if (info->family != family)
            continue;
        if (strcasecmp(info->name, name) == 0 || list_contains(info->aliases[LIBRARY_COLLD], name))
            return i;
        if (has_alias(info, name)) {
            found = i;
            meanings++;
        }
    }
    return meanings == 1 ? found : -1;
}

bool algorithm_serves(int algorithm, struct situation situation) {
    int size = situation.participants;
    unsigned unmet = (situation.ordered ? NEEDS_COMMUTATIVE : 0) |
                     (situation.sizes_private ? NEEDS_KNOWN_SIZES : 0) |
                     ((size & (size - 1)) != 0 ? NEEDS_POWER_OF_TWO : 0) |
                     (size % 2 != 0 && size > 1 ? NEEDS_EVEN : 0) |
                     (size > SMALL_TEAM ? NEEDS_SMALL_TEAM : 0);
    return (algorithm_info(algorithm)->needs & unmet) == 0;
}

int algorithm_resolve(int algorithm, struct situation situation) {
    while (!algorithm_serves(algorithm, situation))
        algorithm = algorithm_find(algorithms[algorithm].family, algorithms[algorithm].neighbour);
    return algorithm;
}

struct plan *plan_create(int algorithm, struct team team) {
    const struct algorithm_info *info = algorithm_info(algorithm);
    const char *problem;
    struct plan *plan = plan_build(info->family, info->write, team, &problem);
    assert(plan || problem == plan_out_of_memory);
    return plan;
}
