/* colldctl run: turns the command line into the description of a job. */
#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/run/agent.h"
#include "tools/colldctl/run/local.h"
#include "tools/colldctl/run/login.h"
#include "tools/colldctl/run/placement.h"
#include "tools/colldctl/run/remote.h"

#include <sodium.h>
#include <string.h>

static const char help[] =
    "Usage: colldctl run [OPTIONS] -- PROGRAM [ARGUMENT...]\n"
    "Runs a job here or on other hosts: on their daemons if they answer, else on private ones.\n\n"
    "  -n, --ranks N    How many copies of PROGRAM to start (default: the hosts' slots)\n"
    "  --hosts LIST     Run on these hosts, over ssh, as in a,b or with slots, a:8,b:4\n"
    "  --hostfile FILE  Likewise, with a host on each line: a, a:8 or a slots=8\n"
    "  --ssh COMMAND    Reach the hosts with this, as in \"ssh -p 2222\"\n"
    "  --nodes K        Stay here, but use K private daemons that talk through UCX\n"
    "  --placement HOW  block (the default), round-robin, or each rank's node, as in 0,1,1,2\n"
    "  --table FILE     Use private daemons that choose algorithms by this table\n"
    "  --workers N      Use private daemons with this many worker threads each\n"
    "  --device NAME    Use private daemons with this network interface on each host\n"
    "  --keep-going     Let the other ranks go on when one is killed, so that they can shrink\n"
    "  --stats          At the end, show which algorithms ran and what crossed the network\n\n"
    "The exit status is that of the first rank to fail, or 128 plus the signal that ended it.\n\n"
    "Examples: colldctl run -n 4 --nodes 2 --stats -- ./solver\n"
    "          colldctl run --hosts n1:16,n2:16 -- ./solver\n";

struct arguments {
    struct job_options job;
    const char *placement;
    bool is_agent;
};

static int take_option(struct arguments *given, int option) {
    struct job_options *job = &given->job;
    switch (option) {
    case 'n':
        job->ranks = (int)cli_number("-n", optarg, 1, MAX_RANKS);
        break;
    case 'H':
        return hostlist_add_names(&job->hosts, optarg);
    case 'f':
        return hostlist_add_file(&job->hosts, optarg);
    case 'S':
        job->remote_shell = optarg;
        return optarg[strspn(optarg, " \t")] ? EXIT_SUCCESS : cli_usage_error("--ssh is empty");
    case 'k':
        job->daemons.nodes = (int)cli_number("--nodes", optarg, 1, MAX_PRIVATE_DAEMONS);
        break;
    case 'p':
        given->placement = optarg;
        break;
    case 't':
        job->daemons.table = optarg;
        break;
    case 'w':
        cli_number("--workers", optarg, 1, MAX_LANES);
        job->daemons.workers = optarg;
        break;
    case 'd':
        job->daemons.device = optarg;
        break;
    case 'g':
        job->keep_going = true;
        break;
    case 's':
        job->stats = true;
        break;
    default:
        given->is_agent = true;
    }
    return EXIT_SUCCESS;
}

static int check_combination(const struct job_options *job) {
    if (job->ranks == 0)
        return cli_usage_error("say how many ranks to start, as in -n 4");
    if (!job->program[0])
        return cli_usage_error("name the program to run, after --");
    if (job->hosts.count > 0 && (job->daemons.nodes > 0 || job->stats))
        return cli_usage_error("%s is only for jobs on this machine",
                               job->stats ? "--stats" : "--nodes");
    if (job->hosts.count == 0 && job->daemons.device)
        return cli_usage_error("--device needs --hosts");
    return EXIT_SUCCESS;
}

static int run_job(struct job_options *job, const char *placement) {
    if (job->ranks == 0)
        job->ranks = job->hosts.slots;
    int status = check_combination(job);
    if (status != EXIT_SUCCESS)
        return status;
    if (sodium_init() < 0)
        return cli_fail("cannot initialise libsodium");
    job->node_of_rank = must_allocate(job->ranks, sizeof *job->node_of_rank);
    status = placement_apply(job, placement);
    if (status == EXIT_SUCCESS)
        status = supervise(job->hosts.count > 0 ? remote_run : local_run, job);
    free(job->node_of_rank);
    return status;
}

int command_run(int argc, char **argv) {
    static const struct option options[] = {
        {"ranks", required_argument, NULL, 'n'},
        {"hosts", required_argument, NULL, 'H'},
        {"hostfile", required_argument, NULL, 'f'},
        {"ssh", required_argument, NULL, 'S'},
        {"nodes", required_argument, NULL, 'k'},
        {"placement", required_argument, NULL, 'p'},
        {"table", required_argument, NULL, 't'},
        {"workers", required_argument, NULL, 'w'},
        {"device", required_argument, NULL, 'd'},
        {"keep-going", no_argument, NULL, 'g'},
        {"stats", no_argument, NULL, 's'},
        {"agent", no_argument, NULL, 'A'},
        {0},
    };
    struct arguments given = {.job.remote_shell = DEFAULT_REMOTE_SHELL};
    int status = EXIT_SUCCESS;
    for (int option; status == EXIT_SUCCESS &&
                     (option = cli_next_option(argc, argv, "+n:", options, help)) != -1;)
        status = take_option(&given, option);
    given.job.program = argv + optind;
    if (status == EXIT_SUCCESS)
        status = given.is_agent ? supervise(agent_run, NULL) : run_job(&given.job, given.placement);
    free(given.job.hosts.hosts);
    return status;
}
