#include "colls/select/check.h"

#include "colls/algorithms/catalogue.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STEPS = 200 * 1000 * 1000, MOST_GAPS_LISTED = 4 };

const char *const flaw_names[FLAW_KINDS] = {
    [FLAW_GAP] = "gap",
    [FLAW_UNREACHABLE] = "unreachable",
    [FLAW_UNMET_NEED] = "unmet_need",
    [FLAW_UNCHECKED] = "unchecked",
};

struct check {
    struct rules rules;
    const struct region **taken;
    struct subtraction subtraction;
    flaw_visitor *visit;
    void *context;

    const struct rule *last_rule; /* Of the collective whose gaps are being listed. */
    int gaps;
};

static PRINTF_LIKE(4, 5) void report(const struct check *check, enum flaw_kind kind,
                                     const struct rule *rule, const char *format, ...) {
    struct flaw flaw = {.kind = kind, .line = rule->line};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(flaw.text, sizeof flaw.text, format, arguments);
    va_end(arguments);
    check->visit(&flaw, check->context);
}

/* Visits the calls in `region` that the first `rule_count` rules leave open. */
static bool visit_open(struct check *check, const struct region *region, enum collective collective,
                       enum aspect aspect, size_t rule_count,
                       bool (*visit)(const struct region *, void *)) {
    struct subtraction *subtraction = &check->subtraction;
    subtraction->collective = collective;
    subtraction->visit = visit;
    subtraction->taken_count = 0;
    subtraction->steps_left -= MIN(rule_count, subtraction->steps_left);
    for (const struct rule *rule = check->rules.items; rule_count-- > 0; rule++)
        if (rule_covers(rule, collective) && rule_settles(rule, aspect))
            check->taken[subtraction->taken_count++] = &rule->conditions;
    return region_subtract(region, subtraction);
}

static bool is_reached(struct check *check, size_t index) {
    const struct rule *rule = &check->rules.items[index];
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
            if (rule_covers(rule, collective) && rule_settles(rule, aspect) &&
                !visit_open(check, &rule->conditions, collective, aspect, index, NULL))
                return true;
    return false;
}

static bool matches_some_call(const struct rule *rule) {
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        if (rule_covers(rule, collective) && region_is_possible(&rule->conditions, collective))
            return true;
    return false;
}

static bool can_meet(const struct rule *rule, enum need need) {
    struct region calls = rule->conditions;
    enum trait count = rule->flat ? TRAIT_RANKS : TRAIT_NODES;
    enum trait power_of_two = rule->flat ? TRAIT_RANKS_POWER_OF_TWO : TRAIT_NODES_POWER_OF_TWO;
    struct interval participants = calls.of[count];
    bool possible;
    switch (need) {
    case NEEDS_KNOWN_SIZES:
        return collectives[rule->collective].sizes != SIZES_PRIVATE;
    case NEEDS_EVEN:
        return participants.min < participants.max || participants.min % 2 == 0;
    case NEEDS_COMMUTATIVE:
        possible = region_narrow(&calls, TRAIT_COMMUTATIVE, 1, 1);
        break;
    case NEEDS_POWER_OF_TWO:
        possible = region_narrow(&calls, power_of_two, 1, 1);
        break;
    default:
        possible = region_narrow(&calls, count, 1, SMALL_TEAM);
    }
    return possible && region_is_possible(&calls, rule->collective);
}

static void check_needs(const struct check *check, const struct rule *rule) {
    const struct algorithm_info *info = algorithm_info(rule_algorithm(rule));
    for (unsigned need = 1; need < NEEDS_END; need *= 2)
        if ((info->needs & need) && !can_meet(rule, need))
            report(check, FLAW_UNMET_NEED, rule,
                   "%s needs %s, which no call of this rule has, so it gives way to %s", info->name,
                   need_name(need), info->neighbour);
}

static void check_rule(struct check *check, size_t index) {
    const struct rule *rule = &check->rules.items[index];
    if (!matches_some_call(rule))
        report(check, FLAW_UNREACHABLE, rule, "no call can meet all of this rule's conditions");
    else if (!is_reached(check, index))
        report(check, FLAW_UNREACHABLE, rule,
               "earlier rules take every call that this one matches");
    else if (rule->names_algorithm)
        check_needs(check, rule);
}

static bool report_gap(const struct region *piece, void *context) {
    struct check *check = context;
    struct rule gap = *check->last_rule;
    gap.conditions = *piece;
    if (gap.conditions.of[TRAIT_NODES].min == 2)
        gap.conditions.of[TRAIT_NODES].min = 1;
    if (check->gaps++ < MOST_GAPS_LISTED)
        report(check, FLAW_GAP, &gap, "the built-in table chooses for %s",
               rule_describe_calls(&gap).text);
    else
        report(check, FLAW_GAP, &gap, "%s has more gaps", rule_collective_name(&gap));
    return check->gaps <= MOST_GAPS_LISTED;
}

/* A group on one node needs no algorithm, so a gap there is none. */
static void check_gaps(struct check *check, enum collective collective) {
    check->last_rule = NULL;
    check->gaps = 0;
    for (size_t i = 0; i < check->rules.count; i++)
        if (check->rules.items[i].names_algorithm && check->rules.items[i].collective == collective)
            check->last_rule = &check->rules.items[i];

    struct region calls = region_of_all_calls();
    region_narrow(&calls, TRAIT_NODES, 2, UINT64_MAX);
    if (check->last_rule)
        visit_open(check, &calls, collective, ASPECT_ALGORITHM, check->rules.count, report_gap);
}

bool table_check(const struct table *table, flaw_visitor *visit, void *context) {
    struct check check = {.rules = table_rules(table), .visit = visit, .context = context};
    check.taken = calloc(check.rules.count + 1, sizeof(struct region *));
    if (!check.taken)
        return false;
    check.subtraction =
        (struct subtraction){.taken = check.taken, .context = &check, .steps_left = MOST_STEPS};

    size_t checked = 0;
    while (checked < check.rules.count && check.subtraction.steps_left > 0)
        check_rule(&check, checked++);
    for (int collective = 0; collective < COLLECTIVES && check.subtraction.steps_left; collective++)
        check_gaps(&check, collective);
    if (check.subtraction.steps_left == 0)
        report(&check, FLAW_UNCHECKED, &check.rules.items[checked - 1],
               "the check stops here, as the table is too large to compare every rule with all");
    free(check.taken);
    return true;
}
