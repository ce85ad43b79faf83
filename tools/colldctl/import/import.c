#include "tools/colldctl/import/import.h"

#include "colls/plan/array.h"
#include "tools/colldctl/cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

enum { MOST_STEPS = 1000 * 1000 * 1000, MOST_RULES = 20000 };

void import_init(struct import *import) {
    import->steps_left = MOST_STEPS;
    import->omissions = json_object();
}

void import_fini(struct import *import) {
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        free(import->lists[collective].rules);
        free(import->lists[collective].regions);
    }
    json_decref(import->omissions);
}

/* Of a long path only the end is kept. */
static PRINTF_LIKE(2, 0) struct error
    placed(const struct import *import, const char *format, va_list arguments) {
    char cause[ERROR_TEXT_BYTES];
    vsnprintf(cause, sizeof cause, format, arguments);
    size_t length = strlen(import->path);
    size_t dropped = length - MIN(length, ERROR_TEXT_BYTES / 2);

    struct error message;
    if (import->line > 0)
        error_set(&message, COLLD_ERR_INVALID, "%d: %s", import->line, cause);
    else
        error_set(&message, COLLD_ERR_INVALID, "%s%s%s %s", dropped ? "..." : "",
                  import->path + dropped, length ? ":" : "", cause);
    return message;
}

bool import_fail(struct import *import, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    import->error = placed(import, format, arguments);
    va_end(arguments);
    return false;
}

void import_omit(struct import *import, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct error message = placed(import, format, arguments);
    va_end(arguments);
    error_set(&message, COLLD_OK, "%s%s", import->line > 0 ? "line " : "",
              message.text + (message.text[0] == ' '));
    json_object_set_new(import->omissions, message.text, json_null());
}

json_t *import_parse_json(struct import *import, const char *text) {
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root) {
        import->line = problem.line;
        import_fail(import, "this is not valid JSON: %s", problem.text);
    }
    return root;
}

size_t import_enter(struct import *import, const char *format, ...) {
    size_t before = strlen(import->path);
    char step[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    snprintf(import->path + before, sizeof import->path - before, "/%s", step);
    return before;
}

void import_leave(struct import *import, size_t before) {
    import->path[before] = '\0';
}

struct rule import_rule(enum collective collective, const struct region *calls) {
    struct rule rule = rule_for(collective);
    rule.conditions = *calls;
    rule.defers = true;
    return rule;
}

static int find_alias(const struct import *import, const struct rule *rule, const char *name,
                      const char *suffix) {
    char alias[256];
    snprintf(alias, sizeof alias, "%s:%s%s", library_name(import->library), name, suffix);
    return algorithm_find(collectives[rule->collective].family, alias);
}

bool import_choose(const struct import *import, struct rule *rule, const char *name) {
    bool unequal = collectives[rule->collective].sizes != SIZES_EQUAL;
    int algorithm = unequal ? find_alias(import, rule, name, "(v)") : NO_ALGORITHM;
    if (algorithm == NO_ALGORITHM)
        algorithm = find_alias(import, rule, name, "");
    if (algorithm == NO_ALGORITHM)
        return false;
    if (rule->conditions.of[TRAIT_COMMUTATIVE].max == 0) /* Name what would run in its place. */
        algorithm = algorithm_resolve(algorithm, (struct situation){1, .ordered = true});
    rule_set_algorithm(rule, algorithm);
    rule->defers = false;
    rule->flat = !import->two_level;
    return true;
}

static uint64_t nearest_allowed(struct import *import, const char *what, uint64_t value,
                                struct interval allowed) {
    uint64_t nearest = MIN(MAX(value, allowed.min), allowed.max);
    if (nearest != value)
        import_omit(import, "a %s of %" PRIu64 " is beyond colld's range, and becomes %" PRIu64,
                    what, value, nearest);
    return nearest;
}

void import_set_radix(struct import *import, struct rule *rule, uint64_t radix) {
    rule->radix = nearest_allowed(import, "radix", radix, (struct interval){2, MAX_TABLE_RADIX});
}

void import_set_chunk(struct import *import, struct rule *rule, uint64_t bytes) {
    if (bytes > 0)
        rule->chunk_bytes = nearest_allowed(import, "segment", bytes,
                                            (struct interval){MIN_CHUNK_BYTES, MAX_CHUNK_BYTES});
}

/* Pieces wait here, because the list that is being subtracted must not move. */
struct pieces {
    struct region regions[256];
    size_t count;
};

static bool keep_piece(const struct region *piece, void *context) {
    struct pieces *pieces = context;
    pieces->regions[pieces->count++] = *piece;
    return pieces->count < ARRAY_LEN(pieces->regions);
}

static bool list_append(struct rule_list *list, const struct rule *rule) {
    const struct region **regions = array_grow(list->regions, list->count, sizeof(struct region *));
    if (!regions)
        return false;
    list->regions = regions;
    struct rule *rules = array_grow(list->rules, list->count, sizeof *rules);
    if (!rules)
        return false;
    list->rules = rules;
    rules[list->count++] = *rule;
    for (int i = 0; i < list->count; i++)
        regions[i] = &rules[i].conditions;
    return true;
}

/* Also leaves out the conditions that say nothing: those on a size that is always 0. */
static bool can_match(struct region *calls, enum collective collective) {
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (interval_is_empty(calls->of[trait]) || calls->of[trait].min > LARGEST_NUMBER)
            return false;
    if (!region_is_possible(calls, collective))
        return false;
    for (enum trait trait = 0; trait < FIRST_PROPERTY; trait++)
        if (calls->of[trait].max >= LARGEST_NUMBER ||
            (trait < FIRST_COUNT && collective_is_sizeless(collective)))
            calls->of[trait].max = UINT64_MAX;
    return true;
}

bool import_offer(struct import *import, const struct rule *rule) {
    struct rule piece = *rule;
    struct rule_list *list = &import->lists[rule->collective];
    struct pieces pieces = {.count = 0};
    struct subtraction subtraction = {rule->collective, list->regions, list->count,
                                      keep_piece,       &pieces,       import->steps_left};
    bool possible = can_match(&piece.conditions, rule->collective);
    if (list->count >= MOST_RULES ||
        (possible && !region_subtract(&piece.conditions, &subtraction)))
        return import_fail(import, "%s has too many rules, or too many that overlap",
                           rule_collective_name(rule));
    import->steps_left = subtraction.steps_left;

    for (size_t i = 0; i < pieces.count; i++) {
        piece.conditions = pieces.regions[i];
        if (!list_append(list, &piece))
            return import_fail(import, "out of memory");
    }
    return true;
}

bool import_add(struct import *import, const struct rule *rule) {
    const struct rule_list *list = &import->lists[rule->collective];
    int count_before = list->count;
    if (!import_offer(import, rule))
        return false;
    if (list->count == count_before && rule->names_algorithm)
        import_omit(import, "%s for %s, since no call can reach it", rule_algorithm_name(rule),
                    rule_collective_name(rule));
    return true;
}

static bool list_chooses(const struct rule_list *list) {
    for (int i = 0; i < list->count; i++)
        if (list->rules[i].names_algorithm)
            return true;
    return false;
}

/* A last rule takes what the others leave, so that it cannot fall to the rules of the family. */
static void write_list(FILE *stream, const struct rule_list *list, enum collective collective) {
    struct region all = region_of_all_calls();
    struct subtraction rest = {collective, list->regions, list->count, .steps_left = MOST_STEPS};
    bool open = !region_subtract(&all, &rest);
    fputc('\n', stream);
    for (const struct rule *rule = list->rules; rule < list->rules + list->count; rule++) {
        open |= rule->defers;
        if (!rule->defers)
            fprintf(stream, "%s\n", rule_describe(rule).text);
    }
    struct rule last = import_rule(collective, &all);
    if (open)
        fprintf(stream, "%s\n", rule_describe(&last).text);
}

/* Other libraries keep each collective apart. In colld the first of a family covers the others,
 * which must therefore come before it. */
static void write_family(FILE *stream, const struct import *import, enum collective head) {
    bool head_chooses = list_chooses(&import->lists[head]);
    for (enum collective other = head + 1;
         other < COLLECTIVES && collectives[other].family == collectives[head].family; other++)
        if (head_chooses || list_chooses(&import->lists[other]))
            write_list(stream, &import->lists[other], other);
    if (head_chooses)
        write_list(stream, &import->lists[head], head);
}

void import_write(FILE *stream, const struct import *import) {
    fprintf(stream, "%s %d\n\n", TABLE_FORMAT, TABLE_VERSION);
    cli_print_line(stream, "# Imported from %s (%s).", import->name, library_name(import->library));
    if (json_object_size(import->omissions) > 0)
        fputs("# Not carried over:\n", stream);
    for (void *at = json_object_iter(import->omissions); at;
         at = json_object_iter_next(import->omissions, at))
        cli_print_line(stream, "#   %s", json_object_iter_key(at));
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        if (rule_for(collective).scope == SCOPE_FAMILY)
            write_family(stream, import, collective);
}

const char *list_item(const char *const *list, size_t capacity, uint64_t index) {
    return index < capacity ? list[index] : NULL;
}
