/* colldctl status: what this node's daemon is doing. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/report.h"

static const char help[] =
    "Usage: colldctl status [--json]\n"
    "Shows the jobs, peers and counters of the daemon at $COLLD_SOCKET, or else at\n" DEFAULT_SOCKET
    ".\n\n"
    "  --json   Print the report as JSON\n\n"
    "Example: colldctl status --json | jq '.jobs[].name'\n";

static void print_daemon(const json_t *report) {
    const json_t *counters = json_object_get(report, "counters");
    const char *address = report_text(report, "address");
    cli_print_line(stdout, "colld %s on %s, pid %lld", report_text(report, "version"),
                   report_text(report, "host"), report_number(report, "pid"));
    cli_print_line(stdout, "  address    %s",
                   *address ? address : "none: it serves this node only");
    cli_print_line(stdout, "  transport  %s", report_text(report, "transport"));
    cli_print_line(stdout, "  lanes      %lld", report_number(report, "lanes"));
    cli_print_line(stdout, "  table      %s", report_text(report, "table"));
    cli_print_line(stdout, "  jobs       %lld started, %lld failed",
                   report_number(counters, "jobs_started"), report_number(counters, "jobs_failed"));
    cli_print_line(stdout, "  network    %s", report_describe_traffic(counters).text);
    cli_print_line(stdout, "  refused    %lld connections",
                   report_number(counters, "connections_refused"));
}

static void print_job(const json_t *job) {
    cli_print_line(stdout, "  \"%s\" %s: uid %lld, size %lld, nodes %lld, groups %lld",
                   report_text(job, "name"), report_text(job, "state"), report_number(job, "uid"),
                   report_number(job, "size"), report_number(job, "nodes"),
                   report_number(job, "groups"));
    if (*report_text(job, "error"))
        cli_print_line(stdout, "    %s", report_text(job, "error"));
    const json_t *ranks = json_object_get(job, "ranks");
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        cli_print_line(stdout, "    rank %lld: pid %lld, operations %lld",
                       report_number(rank, "rank"), report_number(rank, "pid"),
                       report_number(rank, "operations"));
    }
}

static void print_peer(const json_t *peer) {
    cli_print_line(stdout, "  %s (%s): %s", report_text(peer, "host"), report_text(peer, "address"),
                   report_describe_traffic(peer).text);
}

static void print_heading(const char *title, const json_t *list) {
    printf("\n%s:%s\n", title, json_array_size(list) > 0 ? "" : " none");
}

static void print_list(const char *title, const json_t *list, void (*print)(const json_t *)) {
    print_heading(title, list);
    for (size_t i = 0; i < json_array_size(list); i++)
        print(json_array_get(list, i));
}

static void print_report(const json_t *report) {
    print_daemon(report);
    print_list("Jobs", json_object_get(report, "jobs"), print_job);
    long long hidden_jobs = report_number(report, "other_users_jobs");
    if (hidden_jobs > 0)
        printf("Jobs of other users: %lld\n", hidden_jobs);
    print_list("Peers", json_object_get(report, "peers"), print_peer);
    print_heading("Algorithms that have run", json_object_get(report, "algorithms"));
    report_print_algorithms(stdout, report);
}

int command_status(int argc, char **argv) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool as_json = false;
    for (int option; (option = cli_next_option(argc, argv, "h", options)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        as_json = true;
    }
    if (optind < argc)
        return cli_usage_error("unexpected argument \"%s\"", argv[optind]);

    struct error error;
    json_t *report = report_fetch(NULL, &error);
    if (!report)
        return cli_fail("%s", error.text);
    if (as_json)
        return cli_print_json(report);
    print_report(report);
    json_decref(report);
    return EXIT_SUCCESS;
}
