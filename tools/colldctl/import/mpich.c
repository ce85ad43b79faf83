/* Walks MPICH's selection tree. A call enters the first test that it passes, and never comes back.
 */
#include "tools/colldctl/import/mpich.h"

#include <string.h>

enum { SCATTERED_WINDOW = 32 }; /* MPICH's default, which its file does not set. */

struct key {
    char text[128];
};

/* MPICH ignores spaces in keys. */
static struct key key_at(void *at) {
    struct key key = {""};
    size_t length = 0;
    for (const char *c = json_object_iter_key(at); *c && length + 1 < sizeof key.text; c++)
        if (*c != ' ')
            key.text[length++] = *c;
    return key;
}

static bool has_kary_tree(json_t *parameters) {
    bool kary = true; /* MPICH's default. */
    for (void *at = json_object_iter(parameters); at; at = json_object_iter_next(parameters, at))
        if (key_after(key_at(at).text, "tree_type=knomial"))
            kary = false;
    return kary;
}

static bool take_parameter(struct import *import, struct rule *rule, const char *key) {
    const char *radix = key_after(key, "k=");
    const char *chunk = key_after(key, "chunk_size=");
    uint64_t value = 0;
    if ((radix || chunk) && !key_number(import, radix ? radix : chunk, &value))
        return false;

    bool has_radix = algorithm_info(rule_algorithm(rule))->radix;
    bool shapes_tree = key_after(key, "tree_type=kary") || key_after(key, "tree_type=knomial");
    if (radix && has_radix)
        import_set_radix(import, rule, value);
    else if (chunk)
        import_set_chunk(import, rule, value);
    else if (!(shapes_tree && has_radix))
        import_omit(import, "the parameter %s", key);
    return true;
}

/* `routine` is such as MPIR_Bcast_intra_binomial. */
static bool choose(struct import *import, struct rule *rule, const char *routine,
                   json_t *parameters) {
    const char *kind = strstr(routine, "_intra_");
    if (!kind)
        kind = strstr(routine, "_allcomm_");
    const char *name = kind ? strchr(kind + 1, '_') + 1 : routine;
    char tree[sizeof(struct key) + 16];
    snprintf(tree, sizeof tree, "%s(%s)", name, has_kary_tree(parameters) ? "kary" : "knomial");

    if (!import_choose(import, rule, name) && !import_choose(import, rule, tree)) {
        import_omit(import, "%s, so the built-in table chooses",
                    strcmp(name, "smp") == 0 ? "this names two levels but no algorithm"
                                             : "colld has no such algorithm");
        return true;
    }
    if (strcmp(rule_algorithm_name(rule), "scattered") == 0)
        rule->radix = SCATTERED_WINDOW;
    for (void *at = json_object_iter(parameters); at; at = json_object_iter_next(parameters, at))
        if (!take_parameter(import, rule, key_at(at).text))
            return false;
    return true;
}

static bool read_leaf(struct import *import, const char *key, json_t *parameters,
                      const struct branch *branch) {
    if (branch->collective < 0)
        return import_fail(import, "no test above this one names a collective");
    struct rule rule = import_rule(branch->collective, &branch->calls);
    const char *routine = key_after(key, "algorithm=");
    if (!routine)
        import_omit(import, "a composition names no algorithm, so the built-in table chooses");
    return (!routine || choose(import, &rule, routine, parameters)) && import_add(import, &rule);
}

static bool read_tests(struct import *import, json_t *tests, struct branch rest);

static bool read_key(struct import *import, const char *key, json_t *value, struct branch *rest) {
    if (!json_is_object(value))
        return import_fail(import, "expected an object");
    if (key_after(key, "algorithm=") || key_after(key, "composition="))
        return read_leaf(import, key, value, rest);

    struct branch taken;
    return mpich_split(import, key, rest, &taken) &&
           (taken.dead || read_tests(import, value, taken));
}

static bool read_tests(struct import *import, json_t *tests, struct branch rest) {
    for (void *at = json_object_iter(tests); at; at = json_object_iter_next(tests, at)) {
        struct key key = key_at(at);
        size_t before = import_enter(import, "%s", key.text);
        if (key_is_always_true(key.text) && json_object_iter_next(tests, at))
            return import_fail(import, "this test must come last; were the keys sorted?");
        if (!read_key(import, key.text, json_object_iter_value(at), &rest))
            return false;
        import_leave(import, before);
    }
    return true;
}

bool mpich_read(struct import *import, const char *text) {
    json_t *root = import_parse_json(import, text);
    if (!root)
        return false;
    struct branch all = {.collective = -1, .calls = region_of_all_calls()};
    bool read = json_is_object(root) ? read_tests(import, root, all)
                                     : import_fail(import, "expected an object");
    json_decref(root);
    return read;
}
