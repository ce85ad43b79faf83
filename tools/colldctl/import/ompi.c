#include "tools/colldctl/import/ompi.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { MOST_ALGORITHMS = 9, BCAST_KNOMIAL_RADIX = 4, ASSUMED_ELEMENT_BYTES = 8 };

/* In the order of their numbers, from 1. */
static const char *const algorithm_names[COLLECTIVES][MOST_ALGORITHMS] = {
    [COLL_ALLGATHER] = {"linear", "bruck", "recursive_doubling", "ring", "neighbor", "two_proc",
                        "sparbit", "direct-messaging"},
    [COLL_ALLGATHERV] = {"default", "bruck", "ring", "neighbor", "two_proc", "sparbit"},
    [COLL_ALLREDUCE] = {"basic_linear", "nonoverlapping", "recursive_doubling", "ring",
                        "segmented_ring", "rabenseifner", "allgather_reduce"},
    [COLL_ALLTOALL] = {"linear", "pairwise", "modified_bruck", "linear_sync", "two_proc"},
    [COLL_ALLTOALLV] = {"basic_linear", "pairwise"},
    [COLL_BARRIER] = {"linear", "double_ring", "recursive_doubling", "bruck", "two_proc", "tree"},
    [COLL_BCAST] = {"basic_linear", "chain", "pipeline", "split_binary_tree", "binary_tree",
                    "binomial", "knomial", "scatter_allgather", "scatter_allgather_ring"},
    [COLL_EXSCAN] = {"linear", "recursive_doubling"},
    [COLL_GATHER] = {"basic_linear", "binomial", "linear_sync"},
    [COLL_REDUCE] = {"linear", "chain", "pipeline", "binary", "binomial", "in-order_binary",
                     "rabenseifner", "knomial"},
    [COLL_REDUCE_SCATTER] = {"non-overlapping", "recursive_halving", "ring", "butterfly"},
    [COLL_REDUCE_SCATTER_BLOCK] = {"basic_linear", "recursive_doubling", "recursive_halving",
                                   "butterfly"},
    [COLL_SCAN] = {"linear", "recursive_doubling"},
    [COLL_SCATTER] = {"basic_linear", "binomial", "linear_nb"},
};

static void narrow_to_size(struct import *import, struct rule *rule, struct interval size) {
    const struct collective_info *info = &collectives[rule->collective];
    bool bounded = size.min > 0 || size.max < UINT64_MAX;
    if (bounded && info->sizes == SIZES_KNOWN)
        import_omit(import, "in %s every block counts as the largest, not as itself", info->name);
    if (bounded && info->family == FAMILY_SCAN) {
        import_omit(import, "the size of a %s is its ranks times one element, taken as %d bytes",
                    info->name, ASSUMED_ELEMENT_BYTES);
        region_narrow(&rule->conditions, TRAIT_RANKS, divide_up(size.min, ASSUMED_ELEMENT_BYTES),
                      size.max == UINT64_MAX ? UINT64_MAX : size.max / ASSUMED_ELEMENT_BYTES);
        return;
    }
    region_narrow(&rule->conditions,
                  rule->collective == COLL_ALLGATHERV ? TRAIT_BLOCK_BYTES : TRAIT_BYTES, size.min,
                  size.max);
}

static bool is_algorithm(const struct rule *rule, enum collective collective, const char *name) {
    return rule->collective == collective && strcmp(rule_algorithm_name(rule), name) == 0;
}

/* Open MPI itself ignores a fan-out where the algorithm has no use for one. */
static void take_parameters(struct import *import, struct rule *rule,
                            const struct ompi_rule *from) {
    bool fans_out = is_algorithm(rule, COLL_BCAST, "multi_chain") ||
                    is_algorithm(rule, COLL_REDUCE, "multi_chain") ||
                    is_algorithm(rule, COLL_REDUCE, "knomial") ||
                    is_algorithm(rule, COLL_ALLGATHER, "bruck");
    if (fans_out && from->fan_out > 0)
        import_set_radix(import, rule, from->fan_out);
    if (is_algorithm(rule, COLL_BCAST, "knomial"))
        rule->radix = BCAST_KNOMIAL_RADIX;

    if (is_algorithm(rule, COLL_ALLTOALL, "scattered"))
        import_set_radix(import, rule, from->requests ? from->requests : MAX_TABLE_RADIX);
    else if (from->requests > 0)
        import_omit(import, "the limit of %" PRIu64 " requests; colld has its own", from->requests);

    if (rule->collective == COLL_BCAST || rule->collective == COLL_REDUCE)
        import_set_chunk(import, rule, from->segment_bytes);
    else if (from->segment_bytes > 0)
        import_omit(import, "the segment size of %s, which is not the size of a chunk",
                    rule_collective_name(rule));
}

bool ompi_add(struct import *import, enum collective collective, const struct region *groups,
              const struct ompi_rule *rule) {
    struct rule own = import_rule(collective, groups);
    narrow_to_size(import, &own, rule->size);
    if (rule->name ? strcasecmp(rule->name, "ignore") == 0 : rule->number == 0)
        return import_add(import, &own);

    const char *name =
        rule->name ? rule->name
                   : list_item(algorithm_names[collective], MOST_ALGORITHMS, rule->number - 1);
    if (name && import_choose(import, &own, name)) {
        take_parameters(import, &own, rule);
        return import_add(import, &own);
    }
    if (name)
        import_omit(import, "%s has no algorithm \"%s\"", collectives[collective].name, name);
    else
        import_omit(import, "%s has no algorithm %" PRIu64, collectives[collective].name,
                    rule->number);
    return true;
}

bool ompi_read(struct import *import, const char *text) {
    bool is_json = text[strspn(text, " \t\r\n")] == '{';
    return is_json ? ompi_read_json(import, text) : ompi_read_classic(import, text);
}
