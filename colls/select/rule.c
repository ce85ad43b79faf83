#include "colls/select/rule.h"

#include "colls/algorithms/catalogue.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const level_names[2] = {"node", "flat"};
const char *const local_names[LOCAL_METHODS] = {"auto", "direct", "sliced"};

struct rule rule_empty(uint32_t line) {
    struct rule rule = {.conditions = region_of_all_calls(),
                        .line = line,
                        .scope = SCOPE_ANY,
                        .radix = DEFAULT_RADIX};
    for (enum family family = 0; family < FAMILIES; family++)
        rule.algorithms[family] = NO_ALGORITHM;
    return rule;
}

struct rule rule_for(enum collective collective) {
    const struct collective_info *info = &collectives[collective];
    struct rule rule = rule_empty(0);
    rule.scope =
        strcmp(info->name, family_name(info->family)) == 0 ? SCOPE_FAMILY : SCOPE_COLLECTIVE;
    rule.collective = collective;
    return rule;
}

void rule_set_algorithm(struct rule *rule, int algorithm) {
    rule->algorithms[algorithm_family(algorithm)] = algorithm;
    rule->names_algorithm = true;
}

struct rule rule_making(enum collective collective, const struct choice *choice) {
    struct rule rule = rule_for(collective);
    rule_set_algorithm(&rule, choice->algorithm);
    rule.flat = choice->flat;
    rule.radix = choice->radix;
    rule.chunk_bytes = choice->chunk_bytes;
    rule.names_local = choice->local != LOCAL_AUTO;
    rule.local = choice->local;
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

int rule_algorithm(const struct rule *rule) {
    return rule->algorithms[collectives[rule->collective].family];
}

const char *rule_algorithm_name(const struct rule *rule) {
    return algorithm_name(rule_algorithm(rule));
}

static PRINTF_LIKE(2, 3) void append(struct rule_text *result, const char *format, ...) {
    size_t used = strlen(result->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->text + used, sizeof result->text - used, format, arguments);
    va_end(arguments);
}

struct rule_text bytes_describe(uint64_t bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; bytes > 0 && bytes % KIB == 0 && unit + 1 < ARRAY_LEN(units); unit++)
        bytes /= KIB;
    struct rule_text result = {""};
    append(&result, "%" PRIu64 "%s", bytes, units[unit]);
    return result;
}

static void append_comparison(struct rule_text *result, enum trait trait, const char *comparison,
                              uint64_t value) {
    append(result, " %s %s ", trait_names[trait], comparison);
    if (trait < FIRST_COUNT)
        append(result, "%s", bytes_describe(value).text);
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
    bool above = trait < FIRST_COUNT && allowed.min % 2 == 1;
    bool below = trait < FIRST_COUNT && allowed.max % 2 == 1;
    if (allowed.min > trait_domain(trait).min)
        append_comparison(result, trait, above ? ">" : ">=", allowed.min - above);
    if (allowed.max < trait_domain(trait).max)
        append_comparison(result, trait, below ? "<" : "<=", allowed.max + below);
}

struct rule_text rule_describe_calls(const struct rule *rule) {
    struct rule_text result = {""};
    append(&result, "%s", rule_collective_name(rule));
    for (enum trait trait = 0; trait < TRAITS; trait++)
        append_condition(&result, trait, rule->conditions.of[trait]);
    return result;
}

static struct rule_text rule_describe_choice(const struct rule *rule) {
    struct rule_text result = {""};
    if (rule->defers || rule->declines)
        append(&result, "%s", rule->defers ? BUILT_IN : TO_MPI);
    if (rule->names_algorithm)
        append(&result, "%s", rule_algorithm_name(rule));
    if (rule->flat)
        append(&result, " level=%s", level_names[rule->flat]);
    if (rule->radix != DEFAULT_RADIX)
        append(&result, " radix=%u", rule->radix);
    if (rule->names_local)
        append(&result, "%slocal=%s", result.text[0] ? " " : "", local_names[rule->local]);
    if (rule->chunk_bytes)
        append(&result, "%schunk=%s", result.text[0] ? " " : "",
               bytes_describe(rule->chunk_bytes).text);
    return result;
}

struct rule_text rule_describe(const struct rule *rule) {
    struct rule_text result = rule_describe_calls(rule);
    append(&result, " -> %s", rule_describe_choice(rule).text);
    return result;
}

struct rule_text choice_describe(enum collective collective, const struct choice *choice) {
    struct rule rule = rule_making(collective, choice);
    return rule_describe_choice(&rule);
}
