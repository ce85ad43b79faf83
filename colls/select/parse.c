#include "colls/select/parse.h"

#include "colls/algorithms/catalogue.h"
#include "proto/choice.h"

#include <inttypes.h>
#include <stdio.h>

enum comparison { LESS, AT_MOST, EQUAL, EQUAL_AS_IN_C, AT_LEAST, GREATER, COMPARISONS };
static const char *const comparison_names[COMPARISONS] = {"<", "<=", "=", "==", ">=", ">"};

enum option { OPTION_LEVEL, OPTION_RADIX, OPTION_CHUNK, OPTION_LOCAL, OPTIONS };
static const char *const option_names[OPTIONS] = {"level", "radix", "chunk", "local"};

bool parse_collective(struct scanner *scanner, struct rule *rule) {
    const char *names[COLLECTIVES + 1] = {[COLLECTIVES] = rule_collective_name(rule)};
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        names[collective] = collectives[collective].name;

    size_t index;
    if (!scanner_name(scanner, "a collective", names, ARRAY_LEN(names), &index))
        return false;
    if (index < COLLECTIVES) {
        rule->scope = rule_for(index).scope;
        rule->collective = index;
    }
    return true;
}

static bool parse_comparison(struct scanner *scanner, enum trait trait, struct interval *allowed) {
    size_t comparison;
    uint64_t value;
    if (!scanner_name(scanner, "a comparison", comparison_names, COMPARISONS, &comparison) ||
        !(trait < FIRST_COUNT ? scanner_size : scanner_number)(scanner, &value))
        return false;

    if (comparison == LESS && value == 0)
        *allowed = (struct interval){1, 0};
    else
        *allowed = (struct interval){
            .min = comparison >= EQUAL ? value + (comparison == GREATER) : 0,
            .max = comparison < AT_LEAST ? value - (comparison == LESS) : UINT64_MAX,
        };
    return true;
}

/* A property's name alone means "= yes". */
static bool parse_property(struct scanner *scanner, struct interval *allowed) {
    static const char *const answers[] = {"no", "yes"};
    size_t holds = true;
    if ((scanner_accept(scanner, "=") || scanner_accept(scanner, "==")) &&
        !scanner_name(scanner, "an answer", answers, ARRAY_LEN(answers), &holds))
        return false;
    *allowed = (struct interval){holds, holds};
    return true;
}

static bool parse_condition(struct scanner *scanner, struct rule *rule) {
    size_t trait;
    struct interval allowed;
    if (!scanner_name(scanner, "\"->\" or a condition", trait_names, TRAITS, &trait))
        return false;
    if (trait < FIRST_PROPERTY ? !parse_comparison(scanner, trait, &allowed)
                               : !parse_property(scanner, &allowed))
        return false;

    if (!region_narrow(&rule->conditions, trait, allowed.min, allowed.max))
        return SCANNER_FAIL(scanner, "no call can meet the conditions on %s", trait_names[trait]);
    return true;
}

static bool rule_is_for_family(const struct rule *rule, enum family family) {
    return rule->scope == SCOPE_ANY || collectives[rule->collective].family == family;
}

static bool refuse_algorithm(struct scanner *scanner, const struct rule *rule) {
    const char *names[MAX_ALGORITHMS];
    size_t count = 0;
    for (int algorithm = 0; algorithm < algorithm_count(); algorithm++)
        if (rule_is_for_family(rule, algorithm_family(algorithm)))
            names[count++] = algorithm_name(algorithm);

    char what[TOKEN_BYTES];
    snprintf(what, sizeof what, "an algorithm for %s",
             rule->scope == SCOPE_ANY ? "some collective" : rule_collective_name(rule));
    return scanner_refuse(scanner, what, names, count);
}

static bool parse_algorithm(struct scanner *scanner, struct rule *rule) {
    if (scanner_followed_by(scanner, ":")) /* An alias may name its library: "openmpi:chain". */
        scanner_join(scanner, 3);

    for (enum family family = 0; family < FAMILIES; family++) {
        if (rule_is_for_family(rule, family))
            rule->algorithms[family] = algorithm_find(family, scanner->token.text);
        rule->names_algorithm |= rule->algorithms[family] != NO_ALGORITHM;
    }
    if (!rule->names_algorithm)
        return refuse_algorithm(scanner, rule);
    scanner_advance(scanner);
    return true;
}

static bool parse_level(struct scanner *scanner, struct rule *rule) {
    size_t level;
    if (!scanner_name(scanner, "a level", level_names, ARRAY_LEN(level_names), &level))
        return false;
    rule->flat = level;
    return true;
}

static bool parse_radix(struct scanner *scanner, struct rule *rule) {
    uint64_t radix;
    if (!scanner_number(scanner, &radix))
        return false;
    if (radix < 2 || radix > MAX_TABLE_RADIX)
        return SCANNER_FAIL(scanner, "the radix must be from 2 to %d, not %" PRIu64,
                            MAX_TABLE_RADIX, radix);
    rule->radix = radix;
    return true;
}

static bool parse_chunk(struct scanner *scanner, struct rule *rule) {
    uint64_t bytes;
    if (!scanner_size(scanner, &bytes))
        return false;
    if (bytes < MIN_CHUNK_BYTES || bytes > MAX_CHUNK_BYTES)
        return SCANNER_FAIL(scanner, "the chunk must be from %zuK to %zuK, not %" PRIu64 " bytes",
                            MIN_CHUNK_BYTES / KIB, MAX_CHUNK_BYTES / KIB, bytes);
    rule->chunk_bytes = bytes;
    return true;
}

static bool parse_local(struct scanner *scanner, struct rule *rule) {
    size_t method;
    if (!scanner_name(scanner, "a local method", local_names, LOCAL_METHODS, &method))
        return false;
    rule->names_local = true;
    rule->local = method;
    return true;
}

static bool parse_option(struct scanner *scanner, struct rule *rule, bool *seen) {
    static bool (*const parse_value[OPTIONS])(struct scanner *,
                                              struct rule *) = {[OPTION_LEVEL] = parse_level,
                                                                [OPTION_RADIX] = parse_radix,
                                                                [OPTION_CHUNK] = parse_chunk,
                                                                [OPTION_LOCAL] = parse_local};

    size_t option;
    if (!scanner_name(scanner, "an option", option_names, OPTIONS, &option))
        return false;
    if (seen[option])
        return SCANNER_FAIL(scanner, "%s is given twice", option_names[option]);
    if (option < OPTION_CHUNK && !rule->names_algorithm)
        return SCANNER_FAIL(scanner, "%s needs an algorithm before it", option_names[option]);
    if (!scanner_accept(scanner, "="))
        return scanner_refuse(scanner, "\"=\"", NULL, 0);
    seen[option] = true;
    return parse_value[option](scanner, rule);
}

/* Reads up to the end, or to `stop`. */
static bool parse_choice(struct scanner *scanner, struct rule *rule, const char *stop) {
    if (!scanner_followed_by(scanner, "=") && !parse_algorithm(scanner, rule))
        return false;
    bool seen[OPTIONS] = {false};
    while (!scanner_at_end(scanner) && !scanner_at(scanner, stop))
        if (!parse_option(scanner, rule, seen))
            return false;
    return true;
}

bool parse_rule(struct scanner *scanner, struct rule *rule) {
    if (!parse_collective(scanner, rule))
        return false;
    while (!scanner_accept(scanner, "->"))
        if (!parse_condition(scanner, rule))
            return false;
    rule->defers = scanner_accept(scanner, BUILT_IN);
    rule->declines = !rule->defers && scanner_accept(scanner, TO_MPI);
    if (rule->declines &&
        rule->conditions.of[TRAIT_IN_PLACE].min == rule->conditions.of[TRAIT_IN_PLACE].max)
        return SCANNER_FAIL(scanner, "what is left to mpi cannot depend on in_place");
    if (rule->defers || rule->declines)
        return scanner_at_end(scanner) || scanner_refuse(scanner, "the end of the line", NULL, 0);
    if (rule->scope == SCOPE_ANY && !scanner_at(scanner, option_names[OPTION_CHUNK]) &&
        !scanner_at(scanner, option_names[OPTION_LOCAL]))
        return SCANNER_FAIL(
            scanner,
            "a rule for any collective can choose only the chunk, the local method or mpi");
    return parse_choice(scanner, rule, "");
}

bool parse_forced_rule(struct scanner *scanner, struct rule *rule) {
    if (scanner_followed_by(scanner, ":")) {
        if (!parse_collective(scanner, rule))
            return false;
        scanner_advance(scanner);
    }
    return parse_choice(scanner, rule, ",");
}
