#include "tools/colldctl/bench/sheet.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/measure/save.h"

#include <inttypes.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

void sheet_show_progress(const struct probe *probe, size_t done, size_t total) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, CLEAR_LINE "[%zu/%zu] %s %s", done + 1, total,
                collectives[probe->collective].name, bytes_describe(probe_bytes(probe)).text);
}

static json_t *describe_run(const struct sheet *sheet) {
    const struct settings *settings = sheet->settings;
    return json_pack("{si si ss ss ss ss}", "ranks", sheet->ranks, "nodes", sheet->nodes, "type",
                     type_name(settings->type), "op", op_name(settings->op), "memory",
                     memory_names[settings->memory], "mode", mode_names[settings->mode]);
}

static json_t *describe_timing(const struct timing *timing) {
    return json_pack("{ss sI sI si sf sf sf sf sf sf sf si}", "collective",
                     collectives[timing->collective].name, "bytes", (json_int_t)timing->bytes,
                     "count", (json_int_t)timing->count, "calls", timing->calls, "average_us",
                     timing->average_us, "min_us", timing->min_us, "max_us", timing->max_us,
                     "median_us", timing->median_us, "p99_us", timing->p99_us, "algbw_gb_s",
                     gb_per_s((double)timing->bytes, timing->median_us), "busbw_gb_s",
                     gb_per_s(timing->bus_bytes, timing->median_us), "wrong", timing->wrong);
}

/* Every text is one of colld's own words, so none needs quotes. */
static void print_csv_line(json_t *row, bool is_header) {
    for (void *field = json_object_iter(row); field;) {
        const json_t *value = json_object_iter_value(field);
        if (is_header || json_is_string(value))
            fputs(is_header ? json_object_iter_key(field) : json_string_value(value), stdout);
        else
            printf(json_is_real(value) ? "%.6g" : "%.0f", json_number_value(value));
        field = json_object_iter_next(row, field);
        putchar(field ? ',' : '\n');
    }
}

static void print_csv(const struct sheet *sheet, const struct timing *timing) {
    json_t *row = describe_timing(timing);
    json_object_update_new(row, describe_run(sheet));
    if (sheet->count == 0)
        print_csv_line(row, true);
    print_csv_line(row, false);
    json_decref(row);
}

static void print_heading(const struct sheet *sheet, const struct collective_info *info) {
    const struct settings *settings = sheet->settings;
    printf("%s# %s: %s%s%s, %s, %s buffers; ranks: %u; nodes: %u\n", sheet->count ? "\n" : "",
           info->name, type_name(settings->type), info->reduces ? " " : "",
           info->reduces ? op_name(settings->op) : "", mode_names[settings->mode],
           memory_names[settings->memory], sheet->ranks, sheet->nodes);
    printf("#%9s %9s %7s %9s %9s %9s %9s %9s %8s %8s %5s\n", "size", "count", "calls", "avg", "min",
           "max", "median", "p99", "algbw", "busbw", "wrong");
    printf("#%9s %9s %7s %9s %9s %9s %9s %9s %8s %8s\n", "(B)", "", "", "(us)", "(us)", "(us)",
           "(us)", "(us)", "(GB/s)", "(GB/s)");
}

static void print_row(const struct sheet *sheet, const struct timing *timing) {
    if (sheet->count == 0 || sheet->timings[sheet->count - 1].collective != timing->collective)
        print_heading(sheet, &collectives[timing->collective]);
    printf("%10" PRIu64 " %9zu %7d %9.2f %9.2f %9.2f %9.2f %9.2f %8.2f %8.2f %5d\n", timing->bytes,
           timing->count, timing->calls, timing->average_us, timing->min_us, timing->max_us,
           timing->median_us, timing->p99_us, gb_per_s((double)timing->bytes, timing->median_us),
           gb_per_s(timing->bus_bytes, timing->median_us), timing->wrong);
}

void sheet_add(struct sheet *sheet, const struct timing *timing) {
    if (isatty(STDERR_FILENO))
        fputs(CLEAR_LINE, stderr);
    if (sheet->settings->format == FORMAT_TABLE)
        print_row(sheet, timing);
    else if (sheet->settings->format == FORMAT_CSV)
        print_csv(sheet, timing);
    fflush(stdout);
    sheet->timings[sheet->count++] = *timing;
}

static int print_json(const struct sheet *sheet) {
    json_t *results = json_array();
    for (size_t i = 0; i < sheet->count; i++)
        json_array_append_new(results, describe_timing(&sheet->timings[i]));
    json_t *whole = describe_run(sheet);
    json_object_set_new(whole, "version", json_string(COLLD_VERSION));
    json_object_set_new(whole, "results", results);
    return cli_print_json(whole);
}

/* Each collective has a panel for latency, and beside it one for bandwidth. */
static void plot_timing(struct panel *latency, const struct timing *timing) {
    const char *name = collectives[timing->collective].name;
    snprintf(latency->title, sizeof latency->title, "%s: latency", name);
    latency->points[latency->count++] =
        (struct plot_point){timing->bytes, {timing->p99_us, timing->median_us}, ""};
    if (timing->bus_bytes == 0)
        return;
    struct panel *bandwidth = latency + 1;
    snprintf(bandwidth->title, sizeof bandwidth->title, "%s: bus bandwidth", name);
    bandwidth->unit = UNIT_GB_PER_S;
    bandwidth->points[bandwidth->count++] =
        (struct plot_point){timing->bytes,
                            {gb_per_s(timing->bus_bytes, timing->p99_us),
                             gb_per_s(timing->bus_bytes, timing->median_us)},
                            ""};
}

static void write_plot(FILE *stream, const void *context) {
    const struct sheet *sheet = context;
    const struct settings *settings = sheet->settings;
    struct plot plot = {.curve_names = {"99th percentile", "median"},
                        .columns = 2,
                        .count = 2 * settings->collective_count};
    plot.panels = must_allocate(plot.count, sizeof *plot.panels);
    snprintf(plot.title, sizeof plot.title, "%s, %s, %s buffers. Ranks: %u; nodes: %u.",
             type_name(settings->type), mode_names[settings->mode], memory_names[settings->memory],
             sheet->ranks, sheet->nodes);
    for (size_t i = 0, row = 0; i < sheet->count; i++) {
        row += sheet->timings[i].collective != settings->collectives[row];
        plot_timing(&plot.panels[2 * row], &sheet->timings[i]);
    }
    plot_write(stream, &plot);
    free(plot.panels);
}

int sheet_finish(const struct sheet *sheet) {
    const struct settings *settings = sheet->settings;
    int status = settings->format == FORMAT_JSON ? print_json(sheet) : EXIT_SUCCESS;
    if (settings->svg_path && save(settings->svg_path, write_plot, sheet) != EXIT_SUCCESS)
        status = EXIT_FAILURE;
    for (const struct timing *one = sheet->timings; one < sheet->timings + sheet->count; one++)
        if (one->wrong > 0)
            status = cli_fail("%s of %" PRIu64 " bytes gave %d wrong results",
                              collectives[one->collective].name, one->bytes, one->wrong);
    return status;
}
