#include "tools/colldctl/tune/score.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/json_values.h"
#include "tools/colldctl/tune/race.h"
#include "tools/colldctl/tune/search.h"

#include <math.h>

static json_t *entrant_json(const struct race *race, const struct entrant *entrant) {
    return json_pack("{ss sf}", "choice",
                     choice_describe(race->workload.collective, &entrant->choice).text, "us",
                     series_median(&entrant->times));
}

static json_t *cell_json(const struct race *heat, const struct race *final,
                         const struct entrant *const *picks, size_t table_count) {
    const struct entrant *best = race_fastest(final);
    json_t *tables = json_array();
    for (size_t i = 0; i < table_count; i++) {
        json_t *pick = entrant_json(final, picks[i]);
        json_object_set_new(pick, "ratio",
                            json_real(MAX(series_ratio(&picks[i]->times, &best->times), 1)));
        json_array_append_new(tables, pick);
    }
    json_t *field = json_array();
    for (size_t i = 0; i < heat->count; i++)
        json_array_append_new(field, entrant_json(heat, &heat->entrants[i]));
    return json_pack("{ss sI so so so}", "collective", collectives[heat->workload.collective].name,
                     "bytes", (json_int_t)heat->workload.bytes, "best", entrant_json(final, best),
                     "tables", tables, "algorithms", field);
}

/* The heat only nominates the best algorithm. Its time there would flatter it. */
static json_t *score_cell(const struct scoring *scoring, struct workload workload, double end,
                          double parts) {
    struct race heat = {.arena = scoring->arena, .workload = workload};
    struct race final = heat;
    const struct entrant *picks[MAX_SCORED_TABLES];
    for (size_t i = 0; i < scoring->table_count; i++)
        picks[i] =
            race_enter(&final, selector_at(scoring->selectors[i], workload.bytes).choice, true);
    if (!race_algorithms(&heat, final.entrants[0].choice,
                         deadline_share(heat.arena, end, 1.5 * parts)))
        return NULL;
    race_enter(&final, race_fastest(&heat)->choice, true);
    if (!race_run(&final, deadline_share(final.arena, end, 2 * parts)))
        return NULL;
    return cell_json(&heat, &final, picks, scoring->table_count);
}

static double cell_ratio(const json_t *cell, size_t table) {
    return real_field(json_array_get(json_object_get(cell, "tables"), table), "ratio");
}

static void show_progress(const struct scoring *scoring, const json_t *cell) {
    const json_t *best = json_object_get(cell, "best");
    fprintf(stderr, "[%5.1f s] %-14s %8s", arena_clock(scoring->arena),
            text_field(cell, "collective"), bytes_describe(integer_field(cell, "bytes")).text);
    for (size_t i = 0; i < scoring->table_count; i++)
        fprintf(stderr, "  %5.2f", cell_ratio(cell, i));
    fprintf(stderr, "  of %10.1f us  %s\n", real_field(best, "us"), text_field(best, "choice"));
}

void score_collective(struct scoring *scoring, enum collective collective, uint64_t max_bytes,
                      double end) {
    for (size_t i = 0; i < scoring->table_count; i++)
        selector_focus(scoring->selectors[i], collective, false);
    uint64_t last_bytes = UINT64_MAX;
    for (uint64_t bytes = 3 * SMALLEST_TUNED_BYTES; bytes <= max_bytes; bytes *= SIZE_FACTOR) {
        struct workload workload = arena_workload(scoring->arena, collective, bytes);
        if (workload.bytes == last_bytes)
            continue;
        last_bytes = workload.bytes;
        json_t *cell =
            score_cell(scoring, workload, end, 1 + log2((double)max_bytes / (double)bytes));
        if (cell && arena_is_leader(scoring->arena))
            show_progress(scoring, cell);
        json_array_append_new(scoring->cells, cell);
    }
    arena_forget_choices(scoring->arena);
}

static json_t *summary_json(const struct scoring *scoring, size_t table) {
    size_t count = json_array_size(scoring->cells);
    double log_sum = 0;
    double worst = 1;
    for (size_t i = 0; i < count; i++) {
        double ratio = cell_ratio(json_array_get(scoring->cells, i), table);
        log_sum += log(ratio);
        worst = MAX(worst, ratio);
    }
    return json_pack("{so sf sf}", "table", printable_json(scoring->names[table]), "geometric_mean",
                     exp(log_sum / (double)count), "worst", worst);
}

int score_print(const struct scoring *scoring, bool as_json) {
    size_t count = json_array_size(scoring->cells);
    if (count == 0)
        return cli_fail("nothing was timed; raise --seconds or --max-bytes");
    json_t *tables = json_array();
    for (size_t i = 0; i < scoring->table_count; i++)
        json_array_append_new(tables, summary_json(scoring, i));
    if (as_json)
        return cli_print_json(json_pack("{so sO}", "tables", tables, "cells", scoring->cells));

    for (size_t i = 0; i < scoring->table_count; i++) {
        const json_t *summary = json_array_get(tables, i);
        cli_print_line(stdout,
                       "%s: %.3f times the best, as the geometric mean of %zu cells; %.2f at worst",
                       text_field(summary, "table"), real_field(summary, "geometric_mean"), count,
                       real_field(summary, "worst"));
    }
    json_decref(tables);
    return EXIT_SUCCESS;
}
