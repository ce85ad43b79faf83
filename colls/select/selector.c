#include "colls/select/selector.h"

#include "colls/select/parse.h"
#include "colls/select/spans.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define FORCED_SOURCE "COLLD_ALGORITHM"

/* An item and its comma take at least four characters. */
enum { MAX_FORCED_RULES = ALGORITHM_TEXT_BYTES / 4 };

/* Rules are in the order in which they are tried. */
struct selector {
    const struct table *table;
    struct group_shape shape;
    struct rule forced[MAX_FORCED_RULES];
    const struct rule **rules; /* Those that fit the group. */
    size_t rule_count;
    size_t first_built_in;

    enum collective collective; /* The rest is for the calls in focus. */
    bool ordered;
    struct claim *claims;
    struct span *spans;
    size_t span_count;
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
        rules[*count] = rule_empty(*count + 1);
        rules[*count].source = FORCED_SOURCE;
        if (!parse_forced_rule(&scanner, &rules[(*count)++]))
            return false;
    }
    qsort(rules, *count, sizeof *rules, forced_rule_compare);
    return true;
}

static void keep_fitting(struct selector *selector, struct rules rules) {
    for (size_t i = 0; i < rules.count; i++)
        if (region_fits_group(&rules.items[i].conditions, &selector->shape))
            selector->rules[selector->rule_count++] = &rules.items[i];
}

/* Returns false if memory runs out. */
static bool selector_prepare(struct selector *selector, struct rules forced) {
    struct rules own = table_rules(selector->table);
    struct rules built_in = table_fallback_rules(selector->table);
    selector->rules = malloc((forced.count + own.count + built_in.count) * sizeof(struct rule *));
    if (!selector->rules)
        return false;

    keep_fitting(selector, forced);
    keep_fitting(selector, own);
    selector->first_built_in = selector->rule_count;
    keep_fitting(selector, built_in);
    selector->claims = malloc((selector->rule_count + 1) * sizeof(struct claim));
    selector->spans = malloc(spans_needed(selector->rule_count) * sizeof(struct span));
    return selector->claims && selector->spans;
}

struct selector *selector_create(const struct table *table, const struct group_shape *shape,
                                 const char *forced, struct error *error) {
    struct selector *selector = malloc(sizeof *selector);
    size_t forced_count = 0;
    if (selector)
        *selector = (struct selector){.table = table, .shape = *shape};

    if (selector && !forced_parse(forced, selector->forced, &forced_count, error))
        error_set(error, error->status, FORCED_SOURCE ": %s", error->text);
    else if (selector && selector_prepare(selector, (struct rules){selector->forced, forced_count}))
        return selector;
    else
        error_set(error, COLLD_ERR_RESOURCE, "out of memory for the selector");
    selector_destroy(selector);
    return NULL;
}

void selector_destroy(struct selector *selector) {
    if (!selector)
        return;
    free(selector->rules);
    free(selector->claims);
    free(selector->spans);
    free(selector);
}

static void focus(struct selector *selector, enum collective collective, bool ordered,
                  bool in_place) {
    selector->collective = collective;
    selector->ordered = ordered && collectives[collective].reduces;
    uint32_t ranks = selector->shape.participants[GROUPING_RANKS];
    size_t count = 0;
    size_t first_built_in = 0;
    for (size_t i = 0; i < selector->rule_count; i++) {
        const struct rule *rule = selector->rules[i];
        if (!rule_covers(rule, collective) ||
            !interval_contains(rule->conditions.of[TRAIT_COMMUTATIVE], !selector->ordered) ||
            !interval_contains(rule->conditions.of[TRAIT_IN_PLACE], in_place))
            continue;
        struct interval bytes = region_bytes(&rule->conditions, collective, ranks);
        if (interval_is_empty(bytes))
            continue;
        selector->claims[count++] = (struct claim){rule, bytes};
        first_built_in += i < selector->first_built_in;
    }
    selector->span_count = spans_decide(selector->claims, count, first_built_in, selector->spans);
}

void selector_focus(struct selector *selector, enum collective collective, bool ordered) {
    focus(selector, collective, ordered, false);
}

void selector_focus_in_place(struct selector *selector, enum collective collective, bool ordered) {
    focus(selector, collective, ordered, true);
}

struct situation shape_situation(const struct group_shape *shape, enum collective collective,
                                 bool ordered, bool flat) {
    enum grouping grouping = choice_grouping(&(struct choice){.flat = flat}, collective, ordered);
    return (struct situation){
        .participants = shape->participants[grouping],
        .ordered = ordered,
        .sizes_private = collectives[collective].sizes == SIZES_PRIVATE,
    };
}

static struct decision span_decision(const struct selector *selector, size_t index) {
    const struct span *span = &selector->spans[index];
    const struct rule *rule = span->winners[ASPECT_ALGORITHM];
    const struct rule *chunk_rule = span->winners[ASPECT_CHUNK];
    const struct rule *local_rule = span->winners[ASPECT_LOCAL];
    assert(rule && chunk_rule); /* The built-in table has no gap. */

    uint64_t max_bytes = index + 1 < selector->span_count ? span[1].min_bytes - 1 : UINT64_MAX;
    struct decision decision = {
        .bytes = {span->min_bytes, max_bytes},
        .named = rule->algorithms[collectives[selector->collective].family],
        .situation =
            shape_situation(&selector->shape, selector->collective, selector->ordered, rule->flat),
    };
    memcpy(decision.rules, span->winners, sizeof decision.rules);
    decision.choice = (struct choice){
        .max_bytes = max_bytes,
        .chunk_bytes = chunk_rule->chunk_bytes,
        .algorithm = algorithm_resolve(decision.named, decision.situation),
        .radix = rule->radix,
        .local = local_rule ? local_rule->local : LOCAL_AUTO,
        .flat = rule->flat,
        .declined = span->winners[ASPECT_OFFLOAD]->declines,
    };
    return decision;
}

struct decision selector_at(const struct selector *selector, uint64_t bytes) {
    size_t first = 0;
    for (size_t end = selector->span_count; end - first > 1;) {
        size_t middle = first + (end - first) / 2;
        if (selector->spans[middle].min_bytes <= bytes)
            first = middle;
        else
            end = middle;
    }
    return span_decision(selector, first);
}

bool choices_agree(const struct choice *a, const struct choice *b) {
    return a->algorithm == b->algorithm && a->chunk_bytes == b->chunk_bytes &&
           a->radix == b->radix && a->flat == b->flat && a->local == b->local &&
           a->declined == b->declined;
}

static colld_status write_ranges(const struct selector *selector, struct choice *ranges,
                                 struct error *error) {
    size_t count = 0;
    for (size_t i = 0; i < selector->span_count; i++) {
        struct choice choice = span_decision(selector, i).choice;
        if (count > 0 && choices_agree(&choice, &ranges[count - 1]))
            count--;
        if (count == MAX_CHOICE_RANGES)
            return error_set(error, COLLD_ERR_RESOURCE,
                             "%s has more than %d ranges of sizes for this group; merge some of "
                             "its rules in %s",
                             collectives[selector->collective].name, MAX_CHOICE_RANGES,
                             table_name(selector->table));
        ranges[count++] = choice;
    }
    return COLLD_OK;
}

static bool asks_if_in_place(const struct selector *selector, enum collective collective) {
    for (size_t i = 0; collective_shows_in_place(collective) && i < selector->rule_count; i++) {
        struct interval allowed = selector->rules[i]->conditions.of[TRAIT_IN_PLACE];
        if (allowed.min == allowed.max && rule_covers(selector->rules[i], collective))
            return true;
    }
    return false;
}

static colld_status decide_collective(struct selector *selector, enum collective collective,
                                      struct choices *choices, struct error *error) {
    choices->differs_in_place[collective] = asks_if_in_place(selector, collective);
    for (int in_place = 0; in_place <= choices->differs_in_place[collective]; in_place++) {
        for (int ordered = 0; ordered < 2; ordered++) {
            focus(selector, collective, ordered, in_place);
            struct choice *ranges =
                (in_place ? choices->in_place_ranges : choices->ranges)[collective][ordered];
            if (write_ranges(selector, ranges, error) != COLLD_OK)
                return error->status;
        }
    }
    return COLLD_OK;
}

colld_status selector_decide(const struct table *table, const struct group_shape *shape,
                             const char *forced, struct choices *choices, struct error *error) {
    struct selector *selector = selector_create(table, shape, forced, error);
    if (!selector)
        return error->status;

    choices->declines = false;
    for (size_t i = 0; i < selector->rule_count; i++)
        choices->declines |= selector->rules[i]->declines;
    colld_status status = COLLD_OK;
    for (int collective = 0; collective < COLLECTIVES && status == COLLD_OK; collective++)
        status = decide_collective(selector, collective, choices, error);
    selector_destroy(selector);
    return status;
}
