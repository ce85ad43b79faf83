#include "tools/colldctl/cli.h"
#include "tools/colldctl/tune/outcome.h"

/* Calls that count as 0 bytes, and operations that are not commutative, were not timed. */
static struct rule tuned_rule(const struct group_shape *shape, enum collective collective,
                              const struct choice *choice, uint64_t min_bytes) {
    struct rule rule = rule_making(collective, choice);
    uint32_t nodes = shape->participants[GROUPING_NODES];
    struct region *calls = &rule.conditions;
    region_narrow(calls, TRAIT_BYTES, MAX(min_bytes, collective != COLL_BARRIER),
                  choice->max_bytes);
    region_narrow(calls, TRAIT_NODES, nodes, nodes);
    region_narrow(calls, TRAIT_RANKS_PER_NODE, shape->ranks_per_node, shape->ranks_per_node);
    region_narrow(calls, TRAIT_COMMUTATIVE, collectives[collective].reduces, 1);
    return rule;
}

static void write_rules(FILE *stream, const struct group_shape *shape,
                        const struct tuning *tuning) {
    const struct point *end = tuning->points + tuning->count;
    uint64_t min_bytes = 0;
    for (const struct point *point = tuning->points; point < end; point++) {
        if (point + 1 < end && point[0].changed && point[1].changed &&
            choices_agree(&point[0].choice, &point[1].choice))
            continue;
        struct rule rule = tuned_rule(shape, tuning->collective, &point->choice, min_bytes);
        if (point->changed)
            fprintf(stream, "%s  # at %s: %.0f us, from %.0f\n", rule_describe(&rule).text,
                    bytes_describe(point->bytes).text, point->after_us, point->before_us);
        min_bytes = point->choice.max_bytes + 1;
    }
}

void outcome_write_table(FILE *stream, const void *context) {
    const struct outcome *outcome = context;
    const struct group_shape *shape = &outcome->shape;
    fprintf(stream, "%s %d\n\n# Measured by colldctl tune. Ranks: %u; nodes: %u.\n", TABLE_FORMAT,
            TABLE_VERSION, shape->participants[GROUPING_RANKS],
            shape->participants[GROUPING_NODES]);
    for (size_t i = 0; i < outcome->count; i++)
        write_rules(stream, shape, &outcome->tunings[i]);
    if (table_is_built_in(outcome->present))
        return;
    fputc('\n', stream);
    cli_print_line(stream, "# The rest is from %s.", table_name(outcome->present));
    fputs(table_body(outcome->present), stream);
}
