/* colldctl abort: fails every call of a job. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/report.h"

#include <string.h>

static const char help[] =
    "Usage: colldctl abort [OPTIONS] JOB\n"
    "Fails the present and future calls of a job, on all its nodes, with COLLD_ERR_ABORTED. It\n"
    "kills no process. JOB is a name or an id. It exits with 1 if a node has not confirmed.\n\n"
    "  --reason TEXT       What the ranks see in their errors\n"
    "  --timeout SECONDS   How long to take at most, whichever daemons are silent (3)\n\n"
    "Example: colldctl abort --reason 'the node goes down for repair' train\n";

static int print_outcome(const json_t *job) {
    const json_t *nodes = json_object_get(job, "nodes");
    int status = EXIT_SUCCESS;
    bool was_found = false;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        was_found |= strcmp(text_field(node, "response"), "no_job") != 0;
        if (report_silence(node))
            status = cli_fail("the daemon on %s %s, so ranks there may not have heard yet",
                              text_field(node, "host"), report_silence(node));
    }
    if (!was_found)
        return cli_fail("the job has just started or ended; try again");
    if (status == EXIT_SUCCESS)
        cli_print_line(stdout, "Job \"%s\" is aborted.", text_field(job, "name"));
    return status;
}

int command_abort(int argc, char **argv) {
    static const struct option options[] = {
        {"reason", required_argument, NULL, 'r'}, {"timeout", required_argument, NULL, 't'}, {0}};
    struct inquiry inquiry = {ATTACH_ABORT, .timeout_ms = 3000};
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        if (option == 'r')
            inquiry.reason = optarg;
        else
            inquiry.timeout_ms = report_parse_timeout(optarg);
    }
    inquiry.job = cli_optional_operand(argc, argv);
    if (!inquiry.job)
        return cli_usage_error("name the job to abort");

    struct error error;
    json_t *report = report_inquire(inquiry, NULL, &error);
    if (!report)
        return cli_fail("%s", error.text);
    int status = print_outcome(json_array_get(json_object_get(report, "jobs"), 0));
    json_decref(report);
    return status;
}
