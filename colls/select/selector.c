#include "colls/select/selector.h"

#include "colls/algorithms/catalogue.h"
#include "colls/select/parse.h"
#include "colls/select/spans.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An item and its comma take at least four characters. */
enum { MAX_FORCED_RULES = ALGORITHM_TEXT_BYTES / 4 };

/* The work of one selector_decide. Rules are in the order in which they are tried. */
struct selection {
    const struct table *table;
    const struct group_shape *shape;
    const struct rule **group_rules; /* Those that fit the group. */
    size_t group_rule_count;
    const struct rule **call_rules; /* Of those, the ones for the collective being decided. */
    struct span *spans;
    struct error *error;
};

/* The narrowest scope goes first, so that "ring,allreduce:rabenseifner" means what it seems to. */
static int forced_rule_compare(const void *left, const void *right) {
    const struct rule *a = left;
    const struct rule *b = right;
    return a->scope != b->scope ? (int)a->scope - (int)b->scope : (int)a->line - (int)b->line;
}

static bool forced_parse(const char *text, struct rule *rules, size_t *count, struct error *error) {
    struct scanner scanner = scanner_start(text, strlen(text), error);
    for (*count = 0; !scanner_at_end(&scanner); scanner_accept(&scanner, ",")) {
        if (*count == MAX_FORCED_RULES)
            return SCANNER_FAIL(&scanner, "it has more than %d items", MAX_FORCED_RULES);
        rules[*count] = rule_empty(*count);
        if (!parse_forced_rule(&scanner, &rules[(*count)++]))
            return false;
    }
    qsort(rules, *count, sizeof *rules, forced_rule_compare);
    return true;
}

static bool rule_fits_group(const struct rule *rule, const struct group_shape *shape) {
    uint32_t ranks = shape->participants[GROUPING_RANKS];
    uint32_t nodes = shape->participants[GROUPING_NODES];
    const struct interval *allowed = rule->conditions;
    return interval_contains(allowed[TRAIT_RANKS], ranks) &&
           interval_contains(allowed[TRAIT_NODES], nodes) &&
           interval_contains(allowed[TRAIT_RANKS_PER_NODE], shape->ranks_per_node) &&
           interval_contains(allowed[TRAIT_RANKS_POWER_OF_TWO], powerof2(ranks)) &&
           interval_contains(allowed[TRAIT_NODES_POWER_OF_TWO], powerof2(nodes));
}

/* Returns false if memory runs out. The caller frees the three arrays either way. */
static bool selection_prepare(struct selection *selection, struct rules forced) {
    struct rules lists[] = {forced, table_rules(selection->table),
                            table_fallback_rules(selection->table)};
    selection->group_rules =
        malloc((lists[0].count + lists[1].count + lists[2].count) * sizeof(struct rule *));
    if (!selection->group_rules)
        return false;

    size_t count = 0;
    for (size_t list = 0; list < ARRAY_LEN(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (rule_fits_group(&lists[list].items[i], selection->shape))
                selection->group_rules[count++] = &lists[list].items[i];
    selection->group_rule_count = count;
    selection->call_rules = malloc((count + 1) * sizeof(struct rule *));
    selection->spans = malloc(spans_needed(count) * sizeof(struct span));
    return selection->call_rules && selection->spans;
}

static size_t decide_spans(struct selection *selection, enum collective collective, bool ordered) {
    size_t count = 0;
    for (size_t i = 0; i < selection->group_rule_count; i++) {
        const struct rule *rule = selection->group_rules[i];
        if (rule_covers(rule, collective) &&
            interval_contains(rule->conditions[TRAIT_COMMUTATIVE], !ordered))
            selection->call_rules[count++] = rule;
    }
    return spans_decide(selection->call_rules, count, selection->spans);
}

static struct choice span_choice(const struct span *span, const struct group_shape *shape,
                                 enum collective collective, bool ordered) {
    const struct rule *rule = span->winners[ASPECT_ALGORITHM];
    struct choice choice = {
        .max_bytes = UINT64_MAX,
        .chunk_bytes = span->winners[ASPECT_CHUNK]->chunk_bytes,
        .radix = rule->radix,
        .flat = rule->flat,
    };
    struct situation situation = {
        .participants = shape->participants[choice_grouping(&choice, collective, ordered)],
        .ordered = ordered,
        .sizes_private = collectives[collective].sizes == SIZES_PRIVATE,
    };
    choice.algorithm =
        algorithm_resolve(rule->algorithms[collectives[collective].family], situation);
    return choice;
}

static bool choices_agree(const struct choice *a, const struct choice *b) {
    return a->algorithm == b->algorithm && a->chunk_bytes == b->chunk_bytes &&
           a->radix == b->radix && a->flat == b->flat;
}

static colld_status decide_ranges(struct selection *selection, enum collective collective,
                                  bool ordered, struct choice *ranges) {
    const char *name = collectives[collective].name;
    size_t span_count = decide_spans(selection, collective, ordered);
    size_t count = 0;
    for (const struct span *span = selection->spans; span < selection->spans + span_count; span++) {
        if (!span->winners[ASPECT_ALGORITHM] || !span->winners[ASPECT_CHUNK])
            return error_set(selection->error, COLLD_ERR_INVALID,
                             "the built-in table has a gap at %s of %" PRIu64 " bytes", name,
                             span->min_bytes);

        struct choice choice = span_choice(span, selection->shape, collective, ordered);
        if (count > 0 && choices_agree(&choice, &ranges[count - 1]))
            continue;
        if (count == MAX_CHOICE_RANGES)
            return error_set(
                selection->error, COLLD_ERR_RESOURCE,
                "%s has more than %d ranges of sizes for this group; merge some of its "
                "rules in %s",
                name, MAX_CHOICE_RANGES, table_name(selection->table));
        if (count > 0)
            ranges[count - 1].max_bytes = span->min_bytes - 1;
        ranges[count++] = choice;
    }
    return COLLD_OK;
}

static colld_status decide_collectives(struct selection *selection, struct choices *choices) {
    colld_status status = COLLD_OK;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (int ordered = 0; ordered < 2 && status == COLLD_OK; ordered++)
            status =
                decide_ranges(selection, collective, ordered && collectives[collective].reduces,
                              choices->ranges[collective][ordered]);
    return status;
}

colld_status selector_decide(const struct table *table, const struct group_shape *shape,
                             const char *forced, struct choices *choices, struct error *error) {
    struct rule forced_rules[MAX_FORCED_RULES];
    size_t forced_count;
    if (!forced_parse(forced, forced_rules, &forced_count, error))
        return error_set(error, error->status, "COLLD_ALGORITHM: %s", error->text);

    struct selection selection = {.table = table, .shape = shape, .error = error};
    colld_status status =
        selection_prepare(&selection, (struct rules){forced_rules, forced_count})
            ? decide_collectives(&selection, choices)
            : error_set(error, COLLD_ERR_RESOURCE, "out of memory for the selector");
    free(selection.group_rules);
    free(selection.call_rules);
    free(selection.spans);
    return status;
}
