/* colldctl status: what this node's daemon is doing. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/grid.h"
#include "tools/colldctl/report.h"

#include <locale.h>

enum { CLUSTER_TIMEOUT_MS = 3000 };

static const char help[] =
    "Usage: colldctl status [--cluster] [OPTIONS]\n"
    "Shows the jobs, peers and counters of the daemon at $COLLD_SOCKET, or else at\n" DEFAULT_SOCKET
    ".\n\n"
    "  --cluster           Show every daemon that can be found from this one, with its version,\n"
    "                      transport and table. Exit with 1 if one does not answer\n"
    "  --timeout SECONDS   With --cluster, how long to take at most (3)\n"
    "  --json              Print the report as JSON\n\n"
    "Example: colldctl status --json | jq '.jobs[].name'\n";

static void print_daemon(const json_t *report) {
    const json_t *counters = json_object_get(report, "counters");
    const char *address = text_field(report, "address");
    cli_print_line(stdout, "colld %s on %s, pid %lld", text_field(report, "version"),
                   text_field(report, "host"), integer_field(report, "pid"));
    if (flag_field(report, "draining"))
        cli_print_line(stdout, "  draining   it takes no new jobs");
    cli_print_line(stdout, "  address    %s",
                   *address ? address : "none: it serves this node only");
    cli_print_line(stdout, "  transport  %s", text_field(report, "transport"));
    cli_print_line(stdout, "  lanes      %lld", integer_field(report, "lanes"));
    cli_print_line(stdout, "  table      %s", text_field(report, "table"));
    cli_print_line(stdout, "  jobs       %lld started, %lld failed",
                   integer_field(counters, "jobs_started"), integer_field(counters, "jobs_failed"));
    cli_print_line(stdout, "  network    %s", report_describe_traffic(counters).text);
    cli_print_line(stdout, "  refused    %lld connections",
                   integer_field(counters, "connections_refused"));
}

static void print_job(const json_t *job) {
    cli_print_line(stdout, "  \"%s\" %s: uid %lld, size %lld, nodes %lld, groups %lld, id %s",
                   text_field(job, "name"), text_field(job, "state"), integer_field(job, "uid"),
                   integer_field(job, "size"), integer_field(job, "nodes"),
                   integer_field(job, "groups"), text_field(job, "id"));
    if (*text_field(job, "error"))
        cli_print_line(stdout, "    %s", text_field(job, "error"));
    const json_t *ranks = json_object_get(job, "ranks");
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        cli_print_line(stdout, "    rank %lld: pid %lld, operations %lld",
                       integer_field(rank, "rank"), integer_field(rank, "pid"),
                       integer_field(rank, "operations"));
    }
}

static void print_peer(const json_t *peer) {
    cli_print_line(stdout, "  %s (%s): %s", text_field(peer, "host"), text_field(peer, "address"),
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
    long long hidden_jobs = integer_field(report, "other_users_jobs");
    if (hidden_jobs > 0)
        printf("Jobs of other users: %lld\n", hidden_jobs);
    print_list("Peers", json_object_get(report, "peers"), print_peer);
    print_heading("Algorithms that have run", json_object_get(report, "algorithms"));
    report_print_algorithms(stdout, report);
}

static void add_daemon(struct grid *grid, const json_t *daemon) {
    const char *silence = report_silence(daemon);
    bool is_draining = flag_field(daemon, "draining");
    grid_add(grid, "%s", text_field(daemon, "host"));
    grid_add(grid, "%s", text_field(daemon, "address"));
    if (silence) {
        grid_add(grid, "%s", silence);
    } else {
        grid_add(grid, "%s", is_draining ? "draining" : "up");
        grid_add(grid, "%lld", integer_field(daemon, "job_count"));
        grid_add(grid, "%s", text_field(daemon, "version"));
        grid_add(grid, "%s", text_field(daemon, "transport"));
        grid_add(grid, "%s (%s)", text_field(daemon, "table"), text_field(daemon, "table_digest"));
    }
    grid_end_row(grid);
}

static int show_cluster(bool as_json, uint32_t timeout_ms) {
    static const struct column columns[] = {{.title = "HOST"},    {.title = "ADDRESS"},
                                            {.title = "STATE"},   {"JOBS", .is_number = true},
                                            {.title = "VERSION"}, {.title = "TRANSPORT"},
                                            {.title = "TABLE"},   {0}};
    struct error error;
    json_t *report = cluster_fetch(timeout_ms, &error);
    if (!report)
        return cli_fail("%s", error.text);
    setlocale(LC_CTYPE, "");
    const json_t *daemons = json_object_get(report, "daemons");
    struct grid grid = grid_start(columns);
    bool all_answer = true;
    for (size_t i = 0; i < json_array_size(daemons); i++) {
        add_daemon(&grid, json_array_get(daemons, i));
        all_answer &= !report_silence(json_array_get(daemons, i));
    }
    if (as_json)
        cli_print_json(json_incref(report));
    else
        grid_show(&grid, GRID_UNLIMITED, grid_print_line);
    grid_finish(&grid);
    json_decref(report);
    return all_answer ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int show_node(bool as_json) {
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

int command_status(int argc, char **argv) {
    static const struct option options[] = {{"cluster", no_argument, NULL, 'c'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    bool as_json = false;
    bool of_cluster = false;
    uint32_t timeout_ms = CLUSTER_TIMEOUT_MS;
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        as_json |= option == 'j';
        of_cluster |= option == 'c';
        if (option == 't')
            timeout_ms = report_parse_timeout(optarg);
    }
    if (optind < argc)
        return cli_usage_error("unexpected argument \"%s\"", argv[optind]);
    return of_cluster ? show_cluster(as_json, timeout_ms) : show_node(as_json);
}
