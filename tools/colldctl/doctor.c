/* colldctl doctor: finds what keeps jobs from running. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/doctor/checks.h"
#include "tools/colldctl/report.h"

static const char help[] =
    "Usage: colldctl doctor [--json] [HOST[:PORT]...]\n"
    "Checks this node's daemon, with its version, configuration, key, limits and device, and says\n"
    "how to fix what it finds. It runs a small job here and with each HOST as its root, and then\n"
    "tries the data ports of every daemon that is connected. Any user may run it.\n\n"
    "  --json   Print the findings as JSON\n\n"
    "The exit status is 1 if there is a problem, and 0 if there are at most warnings.\n\n"
    "Example: colldctl doctor n2 n3\n";

static void examine(struct findings *findings, char *const *hosts, size_t host_count) {
    struct error error;
    json_t *report = report_fetch(NULL, &error);
    if (!report) {
        check_absence(findings, &error);
        return;
    }
    found_good(findings, "daemon", "it answers on %s, with pid %lld", text_field(report, "host"),
               integer_field(report, "pid"));
    check_node(findings, report);
    check_jobs(findings, hosts, host_count);
    check_peers(findings, report);
    json_decref(report);
}

int command_doctor(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool as_json = false;
    while (cli_next_option(argc, argv, "", options, help) != -1)
        as_json = true;
    for (int i = optind; i < argc; i++)
        if (!argv[i][0])
            return cli_usage_error("a host's name is empty");

    struct findings findings = {.list = as_json ? json_array() : NULL};
    examine(&findings, argv + optind, (size_t)(argc - optind));
    return findings_conclude(&findings);
}
