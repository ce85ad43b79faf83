/* colldctl drain: lets the node's jobs finish, and keeps new ones out. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/report.h"

#include <limits.h>
#include <unistd.h>

enum { POLL_US = 200 * 1000 };

static const char help[] =
    "Usage: colldctl drain [OPTIONS]\n"
    "Makes this node's daemon refuse new jobs, and waits until those that it has are over. It can\n"
    "then be stopped or restarted without harm. Only root and the daemon's user may do this.\n\n"
    "  --timeout SECONDS   Exit with 1 if jobs are left by then; the daemon goes on draining\n"
    "  --if-idle           If the daemon has a job, change nothing and exit with 1\n"
    "  --cancel            Take new jobs again\n\n"
    "Example: colldctl drain && systemctl restart colld\n";

/* With no job listed, the daemon is still the root of one whose ranks are elsewhere. */
static void show_wait(size_t jobs) {
    if (jobs == 0)
        cli_print_line(stderr, "Waiting for a job on other nodes, whose root this daemon is.");
    else
        cli_print_line(stderr, "Waiting for %zu job%s.", jobs, jobs > 1 ? "s" : "");
}

static int give_up(size_t jobs) {
    if (jobs == 0)
        return cli_fail("this daemon is still the root of a job on other nodes; wait longer, or "
                        "use colldctl abort on one of them");
    return cli_fail("jobs are still running; wait longer, or use colldctl abort");
}

static int await_idleness(uint64_t deadline_ns) {
    for (size_t jobs_shown = SIZE_MAX;; usleep(POLL_US)) {
        struct error error;
        json_t *report = report_fetch(NULL, &error);
        if (!report)
            return cli_fail("%s", error.text);
        bool is_idle = flag_field(report, "idle");
        bool is_draining = flag_field(report, "draining");
        size_t jobs = json_array_size(json_object_get(report, "jobs"));
        json_decref(report);

        if (!is_draining)
            return cli_fail("the drain has been cancelled, or the daemon restarted");
        if (is_idle)
            return EXIT_SUCCESS;
        if (now_ns() >= deadline_ns)
            return give_up(jobs);
        if (jobs != jobs_shown && isatty(STDERR_FILENO))
            show_wait(jobs);
        jobs_shown = jobs;
    }
}

int command_drain(int argc, char **argv) {
    static const struct option options[] = {{"timeout", required_argument, NULL, 't'},
                                            {"if-idle", no_argument, NULL, DRAIN_IF_IDLE},
                                            {"cancel", no_argument, NULL, DRAIN_CANCEL},
                                            {0}};
    enum drain_order order = DRAIN_START;
    uint64_t deadline_ns = UINT64_MAX;
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        if (option == 't')
            deadline_ns =
                now_ns() + (uint64_t)cli_number("--timeout", optarg, 0, INT_MAX) * NS_PER_S;
        else if (order != DRAIN_START && order != (enum drain_order)option)
            return cli_usage_error("give --if-idle or --cancel, not both");
        else
            order = (enum drain_order)option;
    }
    if (optind < argc)
        return cli_usage_error("unexpected argument \"%s\"", argv[optind]);

    struct attach_request request = {.kind = ATTACH_DRAIN, .drain = order};
    struct error result; /* On success its text is the host. */
    if (daemon_call(NULL, request, &result) != COLLD_OK)
        return cli_fail("%s", result.text);
    if (order == DRAIN_START && await_idleness(deadline_ns) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    cli_print_line(stdout, "The daemon on %s %s.", result.text,
                   order == DRAIN_CANCEL ? "takes new jobs again" : "has no jobs, and takes none");
    return EXIT_SUCCESS;
}
