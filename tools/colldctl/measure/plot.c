#include "tools/colldctl/measure/plot.h"

#include "colls/select/rule.h"

#include <math.h>

enum {
    HEADER_HEIGHT = 64,
    PANEL_WIDTH = 340,
    PANEL_HEIGHT = 230,
    PLOT_LEFT = 72,
    PLOT_TOP = 28,
    PLOT_WIDTH = 246,
    PLOT_HEIGHT = 160,
    MAX_SIZE_LABELS = 6,
};

static const char style[] =
    "<style>text{font:12px sans-serif;fill:#333}.title{font-weight:bold}.grid{stroke:#e2e2e2}"
    ".dashed{stroke:#888;fill:#888}.solid{stroke:#0b62c4;fill:#0b62c4}"
    "polyline{fill:none!important;stroke-width:2}polyline.dashed{stroke-dasharray:5 3}</style>\n";

static const char *const classes[CURVES] = {"dashed", "solid"};

/* The values span whole powers of ten. */
struct frame {
    const struct panel *panel;
    int lowest_power;
    int highest_power;
};

static struct frame frame_of(const struct panel *panel) {
    struct frame frame = {panel, INT_MAX, INT_MIN};
    for (size_t i = 0; i < panel->count; i++) {
        for (enum curve curve = 0; curve < CURVES; curve++) {
            int power = (int)floor(log10(panel->points[i].values[curve]));
            frame.lowest_power = MIN(frame.lowest_power, power);
            frame.highest_power = MAX(frame.highest_power, power + 1);
        }
    }
    return frame;
}

static double x_of(const struct panel *panel, size_t index) {
    if (panel->count == 1)
        return PLOT_LEFT + PLOT_WIDTH / 2.0;
    double first = (double)panel->points[0].bytes;
    return PLOT_LEFT + PLOT_WIDTH * log((double)panel->points[index].bytes / first) /
                           log((double)panel->points[panel->count - 1].bytes / first);
}

static double y_of(const struct frame *frame, double value) {
    return PLOT_TOP + PLOT_HEIGHT * (frame->highest_power - log10(value)) /
                          (frame->highest_power - frame->lowest_power);
}

static void write_value(FILE *stream, const struct panel *panel, double value) {
    if (panel->unit == UNIT_US)
        fprintf(stream, "%.4g %s", value < 1000 ? value : value / 1000,
                value < 1000 ? "&#181;s" : "ms");
    else
        fprintf(stream, "%.4g %s", value < 1 ? value * 1000 : value, value < 1 ? "MB/s" : "GB/s");
}

static void write_axes(FILE *stream, const struct frame *frame) {
    const struct panel *panel = frame->panel;
    for (int power = frame->lowest_power; power <= frame->highest_power; power++) {
        double y = y_of(frame, pow(10, power));
        fprintf(stream,
                "<path class='grid' d='M%d %.1fh%d'/><text x='%d' y='%.1f' text-anchor='end'>",
                PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 8, y + 4);
        write_value(stream, panel, pow(10, power));
        fputs("</text>\n", stream);
    }
    size_t step = divide_up(panel->count, MAX_SIZE_LABELS);
    for (size_t i = (panel->count - 1) % step; i < panel->count; i += step)
        fprintf(stream, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", x_of(panel, i),
                PLOT_TOP + PLOT_HEIGHT + 18, bytes_describe(panel->points[i].bytes).text);
}

static void write_curve(FILE *stream, const struct frame *frame, enum curve curve) {
    const struct panel *panel = frame->panel;
    fprintf(stream, "<polyline class='%s' points='", classes[curve]);
    for (size_t i = 0; i < panel->count; i++)
        fprintf(stream, "%.1f,%.1f ", x_of(panel, i), y_of(frame, panel->points[i].values[curve]));
    fputs("'/>\n", stream);
    for (size_t i = 0; i < panel->count; i++) {
        const struct plot_point *point = &panel->points[i];
        fprintf(
            stream, "<circle class='%s' cx='%.1f' cy='%.1f' r='2.5'><title>%s: ", classes[curve],
            x_of(panel, i), y_of(frame, point->values[curve]), bytes_describe(point->bytes).text);
        write_value(stream, panel, point->values[curve]);
        fprintf(stream, " %s</title></circle>\n", curve == CURVE_SOLID ? point->note : "");
    }
}

static void write_panel(FILE *stream, const struct plot *plot, size_t place) {
    const struct panel *panel = &plot->panels[place];
    fprintf(stream,
            "<g transform='translate(%zu %zu)'><text class='title' x='%d' y='16'>%s</text>\n",
            place % plot->columns * PANEL_WIDTH,
            HEADER_HEIGHT + place / plot->columns * PANEL_HEIGHT, PLOT_LEFT, panel->title);
    if (panel->count > 0) {
        struct frame frame = frame_of(panel);
        write_axes(stream, &frame);
        write_curve(stream, &frame, CURVE_DASHED);
        write_curve(stream, &frame, CURVE_SOLID);
    }
    fputs("</g>\n", stream);
}

void plot_write(FILE *stream, const struct plot *plot) {
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu'>\n%s"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text class='title' x='%d' y='24'>%s</text>\n",
            plot->columns * PANEL_WIDTH,
            HEADER_HEIGHT + divide_up(plot->count, plot->columns) * PANEL_HEIGHT, style, PLOT_LEFT,
            plot->title);
    for (int curve = 0, x = PLOT_LEFT; curve < CURVES; curve++, x += 150)
        fprintf(stream,
                "<polyline class='%s' points='%d,44 %d,44'/><text x='%d' y='48'>%s</text>\n",
                classes[curve], x, x + 28, x + 34, plot->curve_names[curve]);
    for (size_t i = 0; i < plot->count; i++)
        write_panel(stream, plot, i);
    fputs("</svg>\n", stream);
}
