/* A panel for each collective, with both axes logarithmic. Only colld's own words go into it. */
#include "tools/colldctl/tune/outcome.h"

#include <math.h>

enum {
    COLUMNS = 3,
    HEADER_HEIGHT = 64,
    PANEL_WIDTH = 330,
    PANEL_HEIGHT = 230,
    PLOT_LEFT = 62,
    PLOT_TOP = 28,
    PLOT_WIDTH = 246,
    PLOT_HEIGHT = 160,
};

static const char style[] =
    "<style>text{font:12px sans-serif;fill:#333}.title{font-weight:bold}.grid{stroke:#e2e2e2}"
    ".before{stroke:#888;fill:#888}.after{stroke:#0b62c4;fill:#0b62c4}"
    "polyline{fill:none!important;stroke-width:2}polyline.before{stroke-dasharray:5 3}</style>\n";

/* Time spans whole powers of ten. */
struct panel {
    const struct tuning *tuning;
    int lowest_power;
    int highest_power;
};

static double point_us(const struct point *point, bool after) {
    return after ? point->after_us : point->before_us;
}

static struct panel panel_of(const struct tuning *tuning) {
    struct panel panel = {tuning, INT_MAX, INT_MIN};
    for (const struct point *one = tuning->points; one < tuning->points + tuning->count; one++) {
        panel.lowest_power = MIN(panel.lowest_power, (int)floor(log10(one->after_us)));
        panel.highest_power = MAX(panel.highest_power, (int)floor(log10(one->before_us)) + 1);
    }
    return panel;
}

static double x_of(const struct panel *panel, size_t index) {
    const struct point *points = panel->tuning->points;
    size_t last = panel->tuning->count - 1;
    if (last == 0)
        return PLOT_LEFT + PLOT_WIDTH / 2.0;
    double first = (double)points[0].bytes;
    return PLOT_LEFT + PLOT_WIDTH * log((double)points[index].bytes / first) /
                           log((double)points[last].bytes / first);
}

static double y_of(const struct panel *panel, double us) {
    return PLOT_TOP + PLOT_HEIGHT * (panel->highest_power - log10(us)) /
                          (panel->highest_power - panel->lowest_power);
}

static void write_axes(FILE *stream, const struct panel *panel) {
    for (int power = panel->lowest_power; power <= panel->highest_power; power++) {
        double us = pow(10, power);
        bool in_ms = power >= 3;
        fprintf(stream,
                "<path class='grid' d='M%d %.1fh%d'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%g %s</text>\n",
                PLOT_LEFT, y_of(panel, us), PLOT_WIDTH, PLOT_LEFT - 8, y_of(panel, us) + 4,
                in_ms ? us / 1000 : us, in_ms ? "ms" : "&#181;s");
    }
    for (size_t i = (panel->tuning->count + 1) % 2; i < panel->tuning->count; i += 2)
        fprintf(stream, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", x_of(panel, i),
                PLOT_TOP + PLOT_HEIGHT + 18, bytes_describe(panel->tuning->points[i].bytes).text);
}

static void write_series(FILE *stream, const struct panel *panel, bool after) {
    const struct tuning *tuning = panel->tuning;
    const char *name = after ? "after" : "before";
    fprintf(stream, "<polyline class='%s' points='", name);
    for (size_t i = 0; i < tuning->count; i++)
        fprintf(stream, "%.1f,%.1f ", x_of(panel, i),
                y_of(panel, point_us(&tuning->points[i], after)));
    fputs("'/>\n", stream);
    for (size_t i = 0; i < tuning->count; i++) {
        const struct point *point = &tuning->points[i];
        fprintf(stream,
                "<circle class='%s' cx='%.1f' cy='%.1f' r='2.5'><title>%.1f &#181;s "
                "%s</title></circle>\n",
                name, x_of(panel, i), y_of(panel, point_us(point, after)), point_us(point, after),
                after ? choice_describe(tuning->collective, &point->choice).text : name);
    }
}

static void write_panel(FILE *stream, const struct tuning *tuning, size_t place) {
    fprintf(
        stream, "<g transform='translate(%zu %zu)'><text class='title' x='%d' y='16'>%s%s</text>\n",
        place % COLUMNS * PANEL_WIDTH, HEADER_HEIGHT + place / COLUMNS * PANEL_HEIGHT, PLOT_LEFT,
        collectives[tuning->collective].name, tuning->cut_short ? " (out of time)" : "");
    if (tuning->count > 0) {
        struct panel panel = panel_of(tuning);
        write_axes(stream, &panel);
        write_series(stream, &panel, false);
        write_series(stream, &panel, true);
    }
    fputs("</g>\n", stream);
}

static void write_key(FILE *stream, const char *name, int x) {
    fprintf(stream, "<polyline class='%s' points='%d,44 %d,44'/><text x='%d' y='48'>%s</text>\n",
            name, x, x + 28, x + 34, name);
}

void outcome_write_chart(FILE *stream, const struct outcome *outcome) {
    size_t rows = divide_up(outcome->count, COLUMNS);
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu'>\n%s"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text class='title' x='%d' y='24'>Time of one call against its bytes. Ranks: %u; "
            "nodes: %u.</text>\n",
            COLUMNS * PANEL_WIDTH, HEADER_HEIGHT + rows * PANEL_HEIGHT, style, PLOT_LEFT,
            outcome->shape.participants[GROUPING_RANKS],
            outcome->shape.participants[GROUPING_NODES]);
    write_key(stream, "before", PLOT_LEFT);
    write_key(stream, "after", PLOT_LEFT + 100);
    for (size_t i = 0; i < outcome->count; i++)
        write_panel(stream, &outcome->tunings[i], i);
    fputs("</svg>\n", stream);
}
