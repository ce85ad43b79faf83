/* colldctl run: turns the command line into the description of a job. */
#include "proto/limits.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/run/job.h"
#include "tools/colldctl/run/supervisor.h"

#include <string.h>

static const char help[] =
    "Usage: colldctl run -n RANKS [OPTIONS] -- PROGRAM [ARGUMENT...]\n"
    "Runs a job on this machine: on the node's daemon if one answers, else on a private one.\n\n"
    "  -n, --ranks N    How many copies of PROGRAM to start\n"
    "  --nodes K        Spread them over K private daemons that talk through UCX\n"
    "  --placement HOW  block (the default), round-robin, or each rank's node, as in 0,1,1,2\n"
    "  --table FILE     Use private daemons that choose algorithms by this table\n"
    "  --workers N      Use private daemons with this many worker threads each\n"
    "  --keep-going     Let the other ranks go on when one is killed, so that they can shrink\n"
    "  --stats          At the end, show which algorithms ran and what crossed the network\n\n"
    "The exit status is that of the first rank to fail, or 128 plus the signal that ended it.\n\n"
    "Example: colldctl run -n 4 --nodes 2 --stats -- ./solver\n";

static int place_as_listed(struct job_options *job, const char *list) {
    int count = 0;
    for (const char *rest = list; rest; count++) {
        const char *comma = strchr(rest, ',');
        char node[24];
        snprintf(node, sizeof node, "%.*s", (int)strcspn(rest, ","), rest);
        if (count < job->ranks)
            job->node_of_rank[count] =
                (int)cli_number("a node in --placement", node, 0, job->daemons.nodes - 1);
        rest = comma ? comma + 1 : NULL;
    }
    if (count != job->ranks)
        return cli_usage_error("--placement needs a node for each of %d ranks, but lists %d",
                               job->ranks, count);
    return EXIT_SUCCESS;
}

static int place_ranks(struct job_options *job, const char *placement) {
    int nodes = job->daemons.nodes;
    if (nodes == 0)
        return placement ? cli_usage_error("--placement needs --nodes") : EXIT_SUCCESS;
    if (placement && strspn(placement, "0123456789") > 0)
        return place_as_listed(job, placement);

    bool in_blocks = !placement || strcmp(placement, "block") == 0;
    if (!in_blocks && strcmp(placement, "round-robin") != 0)
        return cli_usage_error(
            "--placement takes block, round-robin or a list such as 0,1,1,2, not \"%s\"",
            placement);
    for (int rank = 0; rank < job->ranks; rank++)
        job->node_of_rank[rank] = in_blocks ? rank * nodes / job->ranks : rank % nodes;
    return EXIT_SUCCESS;
}

int command_run(int argc, char **argv) {
    static const struct option options[] = {
        {"ranks", required_argument, NULL, 'n'},
        {"nodes", required_argument, NULL, 'k'},
        {"placement", required_argument, NULL, 'p'},
        {"table", required_argument, NULL, 't'},
        {"workers", required_argument, NULL, 'w'},
        {"keep-going", no_argument, NULL, 'g'},
        {"stats", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct job_options job = {0};
    const char *placement = NULL;
    for (int option; (option = cli_next_option(argc, argv, "+n:h", options)) != -1;) {
        switch (option) {
        case 'n':
            job.ranks = (int)cli_number("-n", optarg, 1, MAX_LOCAL_RANKS);
            break;
        case 'k':
            job.daemons.nodes = (int)cli_number("--nodes", optarg, 1, MAX_PRIVATE_DAEMONS);
            break;
        case 'p':
            placement = optarg;
            break;
        case 't':
            job.daemons.table = optarg;
            break;
        case 'w':
            cli_number("--workers", optarg, 0, MAX_LOCAL_RANKS);
            job.daemons.workers = optarg;
            break;
        case 'g':
            job.keep_going = true;
            break;
        case 's':
            job.stats = true;
            break;
        default:
            fputs(help, stdout);
            return EXIT_SUCCESS;
        }
    }
    if (job.ranks == 0)
        return cli_usage_error("say how many ranks to start, as in -n 4");
    if (optind == argc)
        return cli_usage_error("name the program to run, after --");
    job.program = argv + optind;
    int status = place_ranks(&job, placement);
    return status != EXIT_SUCCESS ? status : supervise(job_run, &job);
}
