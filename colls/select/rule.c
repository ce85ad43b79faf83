#include "colls/select/rule.h"

#include "colls/algorithms/catalogue.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const trait_names[TRAITS] = {
    [TRAIT_BYTES] = "bytes",
    [TRAIT_RANKS] = "ranks",
    [TRAIT_NODES] = "nodes",
    [TRAIT_RANKS_PER_NODE] = "ranks_per_node",
    [TRAIT_RANKS_POWER_OF_TWO] = "ranks_power_of_two",
    [TRAIT_NODES_POWER_OF_TWO] = "nodes_power_of_two",
    [TRAIT_COMMUTATIVE] = "commutative",
};

const char *const level_names[2] = {"node", "flat"};

struct interval trait_domain(enum trait trait) {
    if (trait >= FIRST_PROPERTY)
        return (struct interval){0, 1};
    return (struct interval){trait == TRAIT_BYTES ? 0 : 1, UINT64_MAX};
}

struct rule rule_empty(uint32_t line) {
    struct rule rule = {.line = line, .scope = SCOPE_ANY, .radix = DEFAULT_RADIX};
    for (enum trait trait = 0; trait < TRAITS; trait++)
        rule.conditions[trait] = trait_domain(trait);
    for (enum family family = 0; family < FAMILIES; family++)
        rule.algorithms[family] = NO_ALGORITHM;
    return rule;
}

bool rule_covers(const struct rule *rule, enum collective collective) {
    enum family family = collectives[collective].family;
    if (rule->scope == SCOPE_COLLECTIVE)
        return rule->collective == collective;
    if (rule->scope == SCOPE_FAMILY)
        return collectives[rule->collective].family == family;
    return !rule->names_algorithm || rule->algorithms[family] != NO_ALGORITHM;
}

const char *rule_collective_name(const struct rule *rule) {
    return rule->scope == SCOPE_ANY ? "any" : collectives[rule->collective].name;
}

const char *rule_algorithm_name(const struct rule *rule) {
    return algorithm_name(rule->algorithms[collectives[rule->collective].family]);
}

static PRINTF_LIKE(2, 3) void append(struct rule_text *result, const char *format, ...) {
    size_t used = strlen(result->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->text + used, sizeof result->text - used, format, arguments);
    va_end(arguments);
}

static void append_bytes(struct rule_text *result, uint64_t bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; bytes > 0 && bytes % KIB == 0 && unit + 1 < ARRAY_LEN(units); unit++)
        bytes /= KIB;
    append(result, "%" PRIu64 "%s", bytes, units[unit]);
}

static void append_comparison(struct rule_text *result, enum trait trait, const char *comparison,
                              uint64_t value) {
    append(result, " %s %s ", trait_names[trait], comparison);
    if (trait == TRAIT_BYTES)
        append_bytes(result, value);
    else if (trait >= FIRST_PROPERTY)
        append(result, "%s", value ? "yes" : "no");
    else
        append(result, "%" PRIu64, value);
}

/* Of the two ways to write each end, it takes the round one: "> 64K" rather than ">= 65537". */
static void append_condition(struct rule_text *result, enum trait trait, struct interval allowed) {
    if (allowed.min == allowed.max) {
        append_comparison(result, trait, "=", allowed.min);
        return;
    }
    bool above = trait == TRAIT_BYTES && allowed.min % KIB == 1;
    bool below = trait == TRAIT_BYTES && allowed.max % KIB == KIB - 1;
    if (allowed.min > trait_domain(trait).min)
        append_comparison(result, trait, above ? ">" : ">=", allowed.min - above);
    if (allowed.max < trait_domain(trait).max)
        append_comparison(result, trait, below ? "<" : "<=", allowed.max + below);
}

struct rule_text rule_describe(const struct rule *rule) {
    struct rule_text result = {""};
    append(&result, "%s", rule_collective_name(rule));
    for (enum trait trait = 0; trait < TRAITS; trait++)
        append_condition(&result, trait, rule->conditions[trait]);

    append(&result, " ->");
    if (rule->names_algorithm)
        append(&result, " %s", rule_algorithm_name(rule));
    if (rule->flat)
        append(&result, " level=%s", level_names[rule->flat]);
    if (rule->radix != DEFAULT_RADIX)
        append(&result, " radix=%u", rule->radix);
    if (rule->chunk_bytes) {
        append(&result, " chunk=");
        append_bytes(&result, rule->chunk_bytes);
    }
    return result;
}
