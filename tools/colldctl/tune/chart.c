/* A panel for each collective, with its times before and after. */
#include "tools/colldctl/allocate.h"
#include "tools/colldctl/measure/plot.h"
#include "tools/colldctl/tune/outcome.h"

static void fill_panel(struct panel *panel, const struct tuning *tuning) {
    snprintf(panel->title, sizeof panel->title, "%s%s", collectives[tuning->collective].name,
             tuning->cut_short ? " (out of time)" : "");
    for (const struct point *one = tuning->points; one < tuning->points + tuning->count; one++) {
        struct plot_point *point = &panel->points[panel->count++];
        *point = (struct plot_point){one->bytes, {one->before_us, one->after_us}, ""};
        snprintf(point->note, sizeof point->note, "%.120s",
                 choice_describe(tuning->collective, &one->choice).text);
    }
}

void outcome_write_chart(FILE *stream, const void *context) {
    const struct outcome *outcome = context;
    struct plot plot = {.curve_names = {"before", "after"},
                        .columns = 3,
                        .panels = must_allocate(outcome->count, sizeof *plot.panels),
                        .count = outcome->count};
    snprintf(
        plot.title, sizeof plot.title, "Time of one call against its bytes. Ranks: %u; nodes: %u.",
        outcome->shape.participants[GROUPING_RANKS], outcome->shape.participants[GROUPING_NODES]);
    for (size_t i = 0; i < outcome->count; i++)
        fill_panel(&plot.panels[i], &outcome->tunings[i]);
    plot_write(stream, &plot);
    free(plot.panels);
}
