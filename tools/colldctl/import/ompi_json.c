/* The JSON form: for each collective a list of groups, each with a list of rules. The first group
 * that fits is taken, even if none of its rules does. */
#include "tools/colldctl/import/ompi.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void omit_unknown_keys(struct import *import, json_t *object, const char *const *known) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *const *name = known;
        while (*name && strcmp(*name, json_object_iter_key(at)) != 0)
            name++;
        if (!*name)
            import_omit(import, "the unknown key \"%s\"", json_object_iter_key(at));
    }
}

/* A missing field leaves `value` alone. "inf" is allowed where that is already unbounded. */
static bool read_field(struct import *import, const json_t *object, const char *key,
                       uint64_t *value) {
    const json_t *field = json_object_get(object, key);
    if (!field || (*value == UINT64_MAX && json_is_string(field) &&
                   strcasecmp(json_string_value(field), "inf") == 0))
        return true;
    if (!json_is_integer(field) || json_integer_value(field) < 0)
        return import_fail(import, "%s must be a whole number, 0 or more", key);
    *value = json_integer_value(field);
    return true;
}

static bool read_rule(struct import *import, enum collective collective,
                      const struct region *groups, json_t *object) {
    static const char *const keys[] = {"msg_size_min", "msg_size_max", "alg", "faninout",
                                       "seg_size",     "reqs",         NULL};
    const json_t *algorithm = json_object_get(object, "alg");
    if (!algorithm)
        return import_fail(import, "a rule must be an object with \"alg\"");
    omit_unknown_keys(import, object, keys);

    struct ompi_rule rule = {.size.max = UINT64_MAX, .name = json_string_value(algorithm)};
    return read_field(import, object, "msg_size_min", &rule.size.min) &&
           read_field(import, object, "msg_size_max", &rule.size.max) &&
           (rule.name || read_field(import, object, "alg", &rule.number)) &&
           read_field(import, object, "faninout", &rule.fan_out) &&
           read_field(import, object, "seg_size", &rule.segment_bytes) &&
           read_field(import, object, "reqs", &rule.requests) &&
           ompi_add(import, collective, groups, &rule);
}

static bool read_groups(struct import *import, const json_t *entry, struct region *groups) {
    struct interval ranks = trait_domain(TRAIT_RANKS);
    if (!read_field(import, entry, "comm_size_min", &ranks.min) ||
        !read_field(import, entry, "comm_size_max", &ranks.max))
        return false;
    *groups = region_of_all_calls();
    region_narrow(groups, TRAIT_RANKS, ranks.min, ranks.max);

    const json_t *field = json_object_get(entry, "comm_rank_distribution");
    const char *distribution = json_is_string(field) ? json_string_value(field) : "";
    if (strcasecmp(distribution, "one-per-node") == 0)
        region_narrow(groups, TRAIT_RANKS_PER_NODE, 1, 1);
    else if (strcasecmp(distribution, "single-node") == 0)
        region_narrow(groups, TRAIT_NODES, 1, 1);
    else if (field && strcasecmp(distribution, "any") != 0)
        return import_fail(import,
                           "comm_rank_distribution must be any, one-per-node or single-node");
    return true;
}

static bool read_entry(struct import *import, enum collective collective, json_t *entry) {
    static const char *const keys[] = {"comm_size_min", "comm_size_max", "comm_rank_distribution",
                                       "rules", NULL};
    const json_t *rules = json_object_get(entry, "rules");
    struct region groups;
    if (!json_is_array(rules))
        return import_fail(import, "an entry must be an object with a list of \"rules\"");
    omit_unknown_keys(import, entry, keys);
    if (!read_groups(import, entry, &groups))
        return false;

    for (size_t i = 0; i < json_array_size(rules); i++) {
        size_t before = import_enter(import, "rules/%zu", i);
        if (!read_rule(import, collective, &groups, json_array_get(rules, i)))
            return false;
        import_leave(import, before);
    }
    struct rule rest = import_rule(collective, &groups);
    return import_add(import, &rest);
}

static bool read_collective(struct import *import, const char *name, const json_t *entries) {
    int collective = collective_find(name);
    if (collective < 0) {
        import_omit(import, "colld has no such collective");
        return true;
    }
    if (!json_is_array(entries))
        return import_fail(import, "expected a list of entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        size_t before = import_enter(import, "%zu", i);
        if (!read_entry(import, collective, json_array_get(entries, i)))
            return false;
        import_leave(import, before);
    }
    return true;
}

static bool read_root(struct import *import, json_t *root) {
    static const char *const keys[] = {"rule_file_version", "module", "collectives", NULL};
    json_t *all = json_object_get(root, "collectives");
    if (!json_is_object(all))
        return import_fail(import, "Open MPI's rules must have the object \"collectives\"");
    omit_unknown_keys(import, root, keys);
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        size_t before = import_enter(import, "collectives/%s", json_object_iter_key(at));
        if (!read_collective(import, json_object_iter_key(at), json_object_iter_value(at)))
            return false;
        import_leave(import, before);
    }
    return true;
}

bool ompi_read_json(struct import *import, const char *text) {
    json_t *root = import_parse_json(import, text);
    bool read = root && read_root(import, root);
    json_decref(root);
    return read;
}
