/* colldctl explain: turns the command line into a question for the selector. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/explain/answer.h"
#include "tools/colldctl/explain/print.h"
#include "tools/colldctl/table_options.h"

static const char help[] =
    "Usage: colldctl explain COLLECTIVE [OPTIONS]\n"
    "Shows which algorithm a call gets and why, and what the others should cost. It runs the\n"
    "daemon's selector, heeds COLLD_ALGORITHM, and needs no daemon.\n\n"
    "  --nodes N          The group's nodes (default: 2)\n"
    "  --ppn N            Ranks on its fullest node (default: 1)\n"
    "  --ranks N          Its ranks, if not every node is full\n"
    "  --round-robin      Ranks are dealt to the nodes in turn, not in blocks\n"
    "  --non-commutative  The operation must keep its operands in order\n"
    "  --in-place         The output replaces the input\n"
    "  --bytes SIZE       A rank's larger buffer. Without it, all sizes are listed\n"
    "  --table FILE       A file, or mvapich2-stampede (default: built-in)\n"
    "  --latency-us US    For the prediction: one hop between daemons (default: 15)\n"
    "  --link-gbit RATE   For the prediction: a node's link (default: 10)\n"
    "  --json             Print the answer as JSON\n\n"
    "Example: colldctl explain allreduce --nodes 4 --ppn 16 --bytes 1M\n";

struct arguments {
    struct question question;
    long nodes;
    long ranks_per_node; /* This and the next are 0 if not given. */
    long ranks;
    bool round_robin;
    const char *table;
    bool as_json;
};

static int settle_shape(struct arguments *given) {
    long nodes = given->nodes;
    long ranks = given->ranks ? given->ranks : nodes * MAX(given->ranks_per_node, 1);
    long fullest = given->ranks_per_node ? given->ranks_per_node : (long)divide_up(ranks, nodes);
    if (ranks > MAX_RANKS)
        return cli_usage_error("a group may have at most %d ranks, not %ld", MAX_RANKS, ranks);
    if (ranks > nodes * fullest || ranks < nodes + fullest - 1)
        return cli_usage_error("%ld ranks do not fit %ld nodes with %ld on the fullest", ranks,
                               nodes, fullest);
    long runs = given->round_robin && nodes > 1 ? ranks : nodes;
    given->question.calls.shape = (struct group_shape){{nodes, runs, ranks}, fullest};
    return EXIT_SUCCESS;
}

static int explain(const struct arguments *given) {
    struct error error;
    struct table *table = table_load(given->table, &error);
    json_t *answer = table ? answer_create(&given->question, table, &error) : NULL;
    table_destroy(table);
    if (!answer)
        return cli_fail("%s", error.text);
    if (given->as_json)
        return cli_print_json(answer);
    answer_print(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

static void take_option(struct arguments *given, int option) {
    struct question *question = &given->question;
    switch (option) {
    case 'k':
        given->nodes = cli_number("--nodes", optarg, 1, MAX_RANKS);
        break;
    case 'p':
        given->ranks_per_node = cli_number("--ppn", optarg, 1, MAX_LOCAL_RANKS);
        break;
    case 'n':
        given->ranks = cli_number("--ranks", optarg, 1, MAX_RANKS);
        break;
    case 'r':
        given->round_robin = true;
        break;
    case 'o':
        question->calls.ordered = true;
        break;
    case 'i':
        question->in_place = true;
        break;
    case 'b':
        question->bytes = option_size("--bytes", optarg);
        question->all_sizes = false;
        break;
    case 't':
        given->table = optarg;
        break;
    case 'l':
        question->network.latency_us = option_positive("--latency-us", optarg);
        break;
    case 'g':
        question->network.link_gbit_per_s = option_positive("--link-gbit", optarg);
        break;
    default:
        given->as_json = true;
    }
}

int command_explain(int argc, char **argv) {
    static const struct option options[] = {
        {"nodes", required_argument, NULL, 'k'},
        {"ppn", required_argument, NULL, 'p'},
        {"ranks", required_argument, NULL, 'n'},
        {"round-robin", no_argument, NULL, 'r'},
        {"non-commutative", no_argument, NULL, 'o'},
        {"in-place", no_argument, NULL, 'i'},
        {"bytes", required_argument, NULL, 'b'},
        {"table", required_argument, NULL, 't'},
        {"latency-us", required_argument, NULL, 'l'},
        {"link-gbit", required_argument, NULL, 'g'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    const char *forced = getenv("COLLD_ALGORITHM");
    struct arguments given = {
        .question = {.all_sizes = true, .forced = forced ? forced : "", .network = usual_network},
        .nodes = 2,
        .table = BUILT_IN,
    };
    for (int option; (option = cli_next_option(argc, argv, "n:", options, help)) != -1;)
        take_option(&given, option);
    if (argc - optind != 1)
        return cli_usage_error("name one collective, such as allreduce");

    struct call_kind *calls = &given.question.calls;
    calls->collective = option_collective(argv[optind]);
    if (calls->ordered && !collectives[calls->collective].reduces)
        return cli_usage_error("--non-commutative is only for reductions");
    if (given.question.in_place && !collective_shows_in_place(calls->collective))
        return cli_usage_error("--in-place matters only for allreduce, allgather and alltoall");
    int status = settle_shape(&given);
    return status == EXIT_SUCCESS ? explain(&given) : status;
}
