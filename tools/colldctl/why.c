/* colldctl why: what a job is waiting for. The daemon finds out, and words it. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/report.h"

static const char help[] =
    "Usage: colldctl why [OPTIONS] [JOB]\n"
    "Says which calls of a job are waiting, for how long, and for whom. Run it on any of the\n"
    "job's nodes. JOB is a name or an id; without it, all your jobs on this node are shown.\n\n"
    "  --timeout SECONDS   How long to take at most, whichever daemons are silent (1)\n"
    "  --json              Print the report as JSON\n\n"
    "Example: colldctl why train\n";

static void print_job(const json_t *job) {
    const json_t *waits = json_object_get(job, "waits");
    const json_t *nodes = json_object_get(job, "nodes");
    cli_print_line(stdout, "job \"%s\":", text_field(job, "name"));
    if (*text_field(job, "error"))
        cli_print_line(stdout, "  it has failed: %s", text_field(job, "error"));
    for (size_t i = 0; i < json_array_size(waits); i++)
        cli_print_line(stdout, "  %s", text_field(json_array_get(waits, i), "text"));
    if (integer_field(job, "more_waits") > 0)
        cli_print_line(stdout, "  and %lld shorter waits", integer_field(job, "more_waits"));
    if (waits && json_array_size(waits) == 0)
        cli_print_line(stdout, "  no call%s has waited for 0.1 s; colldctl top shows shorter waits",
                       json_array_size(nodes) > 0 ? " on the nodes that answer" : "");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        cli_print_line(stdout, "  the daemon on %s %s", text_field(node, "host"),
                       report_silence(node) ? report_silence(node) : "gives no answer");
    }
}

static void print_report(const json_t *report) {
    const json_t *jobs = json_object_get(report, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        print_job(json_array_get(jobs, i));
    if (json_array_size(jobs) == 0)
        cli_print_line(stdout, "You have no jobs on %s.", text_field(report, "host"));
    if (flag_field(report, "more_jobs"))
        cli_print_line(stdout, "There are more jobs; name one to see it.");
}

int command_why(int argc, char **argv) {
    static const struct option options[] = {
        {"timeout", required_argument, NULL, 't'}, {"json", no_argument, NULL, 'j'}, {0}};
    struct inquiry inquiry = {ATTACH_WHY, .timeout_ms = 1000};
    bool as_json = false;
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        as_json |= option == 'j';
        if (option == 't')
            inquiry.timeout_ms = report_parse_timeout(optarg);
    }
    inquiry.job = cli_optional_operand(argc, argv);

    struct error error;
    json_t *report = report_inquire(inquiry, NULL, &error);
    if (!report)
        return cli_fail("%s", error.text);
    if (as_json)
        return cli_print_json(report);
    print_report(report);
    json_decref(report);
    return EXIT_SUCCESS;
}
