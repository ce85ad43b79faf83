#include "tools/colldctl/top/view.h"

#include "tools/colldctl/json_values.h"
#include "tools/colldctl/report.h"

#include <pwd.h>
#include <stdarg.h>

/* Shorter waits come and go between two looks. */
#define LEAST_WAIT_SHOWN_S 0.1

/* With `row` NULL, a heading. */
static PRINTF_LIKE(3, 4) void say(const struct view *view, grid_output *row, const char *format,
                                  ...) {
    char text[2 * ERROR_TEXT_BYTES];
    struct grid_line line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    grid_fit(&line, text, view->width);
    if (row)
        row(line.text, 0);
    else
        view->heading(line.text);
}

/* Three digits, with the largest of the units that fits. Each is 1000 of the one before. */
static void add_scaled(struct grid *grid, double amount, const char *const units[3]) {
    size_t unit = 0;
    for (; amount >= 999.5 && unit < 2; unit++)
        amount /= 1000;
    grid_add(grid, "%.*f%s", amount == 0 ? 0 : (amount < 9.995) + (amount < 99.95), amount,
             units[unit]);
}

static void add_time(struct grid *grid, double microseconds) {
    add_scaled(grid, microseconds, (const char *const[]){" us", " ms", " s"});
}

static void add_user(struct grid *grid, long long uid) {
    const struct passwd *user = getpwuid((uid_t)uid);
    if (user)
        grid_add(grid, "%s", user->pw_name);
    else
        grid_add(grid, "%lld", uid);
}

static void add_job(struct grid *grid, const json_t *job) {
    const json_t *latest = json_array_get(json_object_get(job, "late_ranks"), 0);
    const json_t *nodes = json_object_get(job, "nodes");
    double waiting = real_field(job, "waiting_seconds");
    grid_add(grid, "%s", text_field(job, "name"));
    add_user(grid, integer_field(job, "uid"));
    grid_add(grid, "%s", text_field(job, "state"));
    grid_add(grid, "%lld", integer_field(job, "size"));
    grid_add(grid, nodes ? "%zu" : "-", json_array_size(nodes));
    if (json_object_get(job, "calls_per_second")) {
        add_scaled(grid, real_field(job, "calls_per_second"), (const char *const[]){"", "k", "M"});
        grid_add(grid, "%s", report_describe_bytes(real_field(job, "bytes_per_second")).text);
    } else {
        grid_add(grid, "-");
        grid_add(grid, "-");
    }
    if (waiting >= LEAST_WAIT_SHOWN_S)
        add_time(grid, waiting * 1e6);
    else
        grid_add(grid, "-");
    grid_add(grid, latest ? "rank %lld (%.0f%%)" : "-", integer_field(latest, "rank"),
             100 * real_field(latest, "share"));
    grid_end_row(grid);
}

void view_jobs(const struct view *view, const json_t *report, size_t first, size_t count) {
    static const struct column columns[] = {{"JOB", .shrinks = true},
                                            {"USER", .dispensable = 5},
                                            {"STATE", .dispensable = 2},
                                            {"RANKS", true, .dispensable = 3},
                                            {"NODES", true, .dispensable = 6},
                                            {"CALLS/S", .is_number = true},
                                            {"DATA/S", true, .dispensable = 1},
                                            {"WAITING", .is_number = true},
                                            {"MOST OFTEN LAST", .dispensable = 4},
                                            {0}};
    const json_t *jobs = json_object_get(report, "jobs");
    size_t total = json_array_size(jobs);
    say(view, NULL, "colld on %s: %s%zu job%s", text_field(report, "host"),
        flag_field(report, "more_jobs") ? "over " : "", total, total == 1 ? "" : "s");
    struct grid grid = grid_start(columns);
    for (size_t i = first; i < MIN(total, first + count); i++)
        add_job(&grid, json_array_get(jobs, i));
    grid_show(&grid, view->width, view->job_row);
    grid_finish(&grid);
}

static void add_call(struct grid *grid, const json_t *call) {
    static const char *const times[] = {"p50_us", "p90_us", "p99_us", "max_us"};
    grid_add(grid, "%s", text_field(call, "call"));
    grid_add(grid, "%s", *text_field(call, "algorithm") ? text_field(call, "algorithm") : "-");
    grid_add(grid, "%.0f%%", 100 * real_field(call, "share_of_time"));
    grid_add(grid, "%s", report_describe_bytes(real_field(call, "mean_bytes")).text);
    for (size_t i = 0; i < ARRAY_LEN(times); i++)
        add_time(grid, real_field(call, times[i]));
}

static void add_late_rank(struct grid *grid, const json_t *rank) {
    grid_add(grid, "%lld", integer_field(rank, "rank"));
    grid_add(grid, "%s", text_field(rank, "host"));
    grid_add(grid, "%lld", integer_field(rank, "pid"));
    grid_add(grid, "%.0f%%", 100 * real_field(rank, "share"));
    add_time(grid, real_field(rank, "late_by_us"));
}

static void view_list(const struct view *view, const json_t *list, size_t most_rows,
                      const struct column *columns, void (*add)(struct grid *, const json_t *)) {
    struct grid grid = grid_start(columns);
    for (size_t i = 0; i < MIN(json_array_size(list), most_rows); i++) {
        add(&grid, json_array_get(list, i));
        grid_end_row(&grid);
    }
    grid_show(&grid, view->width, view->row);
    grid_finish(&grid);
}

static void view_troubles(const struct view *view, const json_t *job) {
    const json_t *nodes = json_object_get(job, "nodes");
    if (*text_field(job, "error"))
        say(view, view->row, "Failed: %s", text_field(job, "error"));
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (report_silence(node))
            say(view, view->row, "The daemon on %s %s.", text_field(node, "host"),
                report_silence(node));
    }
}

void view_job(const struct view *view, const json_t *job, size_t most_rows) {
    static const struct column call_columns[] = {{"CALL", .shrinks = true},
                                                 {"ALGORITHM", .dispensable = 1, .shrinks = true},
                                                 {"TIME", true, .dispensable = 3},
                                                 {"SIZE", true, .dispensable = 4},
                                                 {"P50", .is_number = true},
                                                 {"P90", true, .dispensable = 6},
                                                 {"P99", true, .dispensable = 2},
                                                 {"MAX", true, .dispensable = 5},
                                                 {0}};
    static const struct column rank_columns[] = {
        {"RANK", .is_number = true},     {"HOST", .dispensable = 1, .shrinks = true},
        {"PID", true, .dispensable = 2}, {"LAST IN", .is_number = true},
        {"LATE BY", .is_number = true},  {0}};
    const json_t *late_ranks = json_object_get(job, "late_ranks");
    view->row("", 0);
    say(view, NULL, "Recent calls of \"%s\"", text_field(job, "name"));
    view_troubles(view, job);
    view_list(view, json_object_get(job, "calls"), most_rows, call_columns, add_call);
    if (json_array_size(late_ranks) == 0)
        return;
    view->row("", 0);
    say(view, NULL, "Ranks that come last");
    view_list(view, late_ranks, most_rows, rank_columns, add_late_rank);
}
