/* colldctl top: how fast jobs go, and which ranks hold them up. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/top/figures.h"
#include "tools/colldctl/top/screen.h"
#include "tools/colldctl/top/view.h"

#include <locale.h>
#include <unistd.h>

/* Rates take two reports, so the second comes soon. */
#define FIRST_INTERVAL_NS (250 * NS_PER_MS)

static const char help[] =
    "Usage: colldctl top [OPTIONS] [JOB]\n"
    "Shows your jobs that have ranks on this node, with figures from all their nodes: calls and\n"
    "bytes per second, latencies, algorithms, and the ranks that most often come last. Without a\n"
    "terminal it prints them once. JOB is a name or an id.\n\n"
    "  --interval SECONDS   Between two looks (1)\n"
    "  --once               Print the figures once, as text\n"
    "  --json               Print them once, as JSON\n"
    "  --timeout SECONDS    How long one look may take, whichever daemons are silent (1)\n\n"
    "Example: colldctl top --json | jq '.jobs[0].late_ranks'\n";

/* Replaces `*report`, unless it fails. */
static bool look(struct inquiry inquiry, json_t **report, struct error *error) {
    struct report_data data;
    json_t *fresh = report_inquire(inquiry, &data, error);
    if (!fresh)
        return false;
    figures_add(fresh, &data, *report);
    free(data.bytes);
    json_decref(*report);
    *report = fresh;
    return true;
}

static int watch(struct inquiry inquiry, json_t **report, uint64_t interval_ns) {
    if (!screen_open())
        return cli_fail("cannot draw on this terminal; check $TERM, or use --once");
    struct error error;
    bool has_looked = true;
    for (uint64_t pause_ns = FIRST_INTERVAL_NS;
         screen_show(*report, has_looked ? NULL : &error, now_ns() + pause_ns);
         pause_ns = interval_ns)
        has_looked = look(inquiry, report, &error);
    screen_close();
    return EXIT_SUCCESS;
}

static void print_heading(const char *line) {
    puts(line);
}

static int print_once(struct inquiry inquiry, json_t **report, uint64_t interval_ns, bool as_json) {
    static const struct view view = {GRID_UNLIMITED, print_heading, grid_print_line,
                                     grid_print_line};
    struct error error;
    if (json_array_size(json_object_get(*report, "jobs")) > 0)
        sleep((unsigned)(interval_ns / NS_PER_S));
    if (!look(inquiry, report, &error))
        return cli_fail("%s", error.text);
    figures_tidy(*report);
    if (as_json)
        return cli_print_json(json_incref(*report));
    const json_t *jobs = json_object_get(*report, "jobs");
    view_jobs(&view, *report, 0, json_array_size(jobs));
    for (size_t i = 0; i < json_array_size(jobs); i++)
        view_job(&view, json_array_get(jobs, i), SIZE_MAX);
    return EXIT_SUCCESS;
}

int command_top(int argc, char **argv) {
    static const struct option options[] = {{"interval", required_argument, NULL, 'i'},
                                            {"once", no_argument, NULL, 'o'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {0}};
    struct inquiry inquiry = {ATTACH_TOP, .timeout_ms = 1000};
    uint64_t interval_ns = NS_PER_S;
    bool as_json = false;
    bool once = !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        as_json |= option == 'j';
        once |= option == 'j' || option == 'o';
        if (option == 'i')
            interval_ns = (uint64_t)cli_number("--interval", optarg, 1, 3600) * NS_PER_S;
        else if (option == 't')
            inquiry.timeout_ms = report_parse_timeout(optarg);
    }
    inquiry.job = cli_optional_operand(argc, argv);

    setlocale(LC_CTYPE, "");
    struct error error;
    json_t *report = NULL;
    if (!look(inquiry, &report, &error))
        return cli_fail("%s", error.text);
    int status = once ? print_once(inquiry, &report, interval_ns, as_json)
                      : watch(inquiry, &report, interval_ns);
    json_decref(report);
    return status;
}
