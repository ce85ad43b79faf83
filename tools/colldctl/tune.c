/* colldctl tune: runs as the ranks of a job, and makes a table or scores some. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/measure/save.h"
#include "tools/colldctl/table_options.h"
#include "tools/colldctl/tune/outcome.h"
#include "tools/colldctl/tune/score.h"

#include <string.h>

static const char help[] =
    "Usage: colldctl tune [OPTIONS] [COLLECTIVE...]\n"
    "Start it as every rank of a job. It times the algorithms on those nodes, and rank 0 writes a\n"
    "table that keeps each present choice unless a rival clearly wins.\n\n"
    "  -o, --output FILE  The new table (default: tuned.table). A chart goes to FILE.svg\n"
    "  --table FILE       The table to improve (default: the one that rank 0's daemon uses)\n"
    "  --seconds N        The time to take at most (default: 120)\n"
    "  --max-bytes SIZE   The largest call to time (default: 4M)\n"
    "  --score FILE       Write nothing, but measure how far this table is from the best\n"
    "                     algorithm. Give it up to 4 times, to compare tables in one run\n"
    "  --json             Print the scores, with every measurement, as JSON\n\n"
    "Example: colldctl run -n 8 --nodes 4 -- colldctl tune --seconds 20 allreduce bcast\n";

struct arguments {
    const char *output;
    const char *table;
    double seconds;
    uint64_t max_bytes;
    const char *scored[MAX_SCORED_TABLES];
    size_t scored_count;
    bool as_json;
    enum collective collectives[COLLECTIVES];
    size_t collective_count;
};

/* Time that one collective does not use goes to those after it. */
static double end_for(const struct arguments *given, const struct arena *arena, size_t index) {
    double now = arena_clock(arena);
    return now + (given->seconds - now) / (double)(given->collective_count - index);
}

static struct selector *selector_for(const struct arena *arena, const struct table *table) {
    struct error error;
    struct selector *selector = selector_create(table, arena_shape(arena), "", &error);
    if (!selector)
        exit(cli_fail("%s", error.text));
    return selector;
}

static int score(const struct arguments *given, struct arena *arena) {
    struct scoring scoring = {
        .arena = arena, .table_count = given->scored_count, .cells = json_array()};
    struct table *tables[MAX_SCORED_TABLES];
    for (size_t i = 0; i < given->scored_count; i++) {
        tables[i] = arena_share_table(arena, given->scored[i]);
        scoring.selectors[i] = selector_for(arena, tables[i]);
        scoring.names[i] = given->scored[i];
    }
    for (size_t i = 0; i < given->collective_count; i++)
        score_collective(&scoring, given->collectives[i], given->max_bytes,
                         end_for(given, arena, i));

    int status = arena_is_leader(arena) ? score_print(&scoring, given->as_json) : EXIT_SUCCESS;
    for (size_t i = 0; i < given->scored_count; i++) {
        selector_destroy(scoring.selectors[i]);
        table_destroy(tables[i]);
    }
    json_decref(scoring.cells);
    return status;
}

static int publish(const struct outcome *outcome, const char *path) {
    char chart_path[PATH_MAX];
    snprintf(chart_path, sizeof chart_path, "%s.svg", path);
    for (size_t i = 0; i < outcome->count; i++)
        if (outcome->tunings[i].cut_short)
            cli_fail("time ran out for %s, whose larger sizes keep their choices; raise --seconds",
                     collectives[outcome->tunings[i].collective].name);
    if (save(path, outcome_write_table, outcome) != EXIT_SUCCESS ||
        save(chart_path, outcome_write_chart, outcome) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    cli_print_line(stdout, "wrote %s and %s", path, chart_path);
    return EXIT_SUCCESS;
}

static int tune(const struct arguments *given, struct arena *arena) {
    if (!arena_all_agree(arena,
                         !arena_is_leader(arena) || save_check(given->output) == EXIT_SUCCESS))
        return EXIT_FAILURE;
    struct table *present = arena_share_table(arena, given->table);
    struct selector *selector = selector_for(arena, present);
    struct outcome outcome = {*arena_shape(arena), present, .count = given->collective_count};
    for (size_t i = 0; i < outcome.count; i++)
        outcome.tunings[i] = search_collective(arena, selector, given->collectives[i],
                                               given->max_bytes, end_for(given, arena, i));

    int status = arena_is_leader(arena) ? publish(&outcome, given->output) : EXIT_SUCCESS;
    selector_destroy(selector);
    table_destroy(present);
    return status;
}

/* With no names, all. One collective stands for its whole family. */
static void take_collectives(struct arguments *given, int count, char **names) {
    bool wanted[FAMILIES] = {false};
    for (int i = 0; i < count; i++)
        wanted[collectives[option_collective(names[i])].family] = true;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        if (rule_for(collective).scope == SCOPE_FAMILY &&
            (count == 0 || wanted[collectives[collective].family]))
            given->collectives[given->collective_count++] = collective;
}

static void take_option(struct arguments *given, int option) {
    switch (option) {
    case 'o':
        given->output = optarg;
        break;
    case 't':
        given->table = optarg;
        break;
    case 's':
        given->seconds = option_positive("--seconds", optarg);
        break;
    case 'b':
        given->max_bytes = option_size("--max-bytes", optarg);
        if (given->max_bytes < SMALLEST_TUNED_BYTES || given->max_bytes > LARGEST_TUNED_BYTES)
            exit(cli_usage_error("--max-bytes must be from 256 to 1G, not %s", optarg));
        break;
    case 'c':
        if (given->scored_count == MAX_SCORED_TABLES)
            exit(cli_usage_error("--score may be given at most %d times", MAX_SCORED_TABLES));
        given->scored[given->scored_count++] = optarg;
        break;
    default:
        given->as_json = true;
    }
}

int command_tune(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"table", required_argument, NULL, 't'},
        {"seconds", required_argument, NULL, 's'},
        {"max-bytes", required_argument, NULL, 'b'},
        {"score", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    struct arguments given = {.output = "tuned.table", .seconds = 120, .max_bytes = 4 * MIB};
    for (int option; (option = cli_next_option(argc, argv, "o:", options, help)) != -1;)
        take_option(&given, option);
    take_collectives(&given, argc - optind, argv + optind);
    if (given.as_json && given.scored_count == 0)
        return cli_usage_error("--json goes with --score");

    struct arena *arena = arena_create(given.max_bytes);
    int status = given.scored_count > 0 ? score(&given, arena) : tune(&given, arena);
    arena_destroy(arena);
    return status;
}
