/* colldctl: finds the command and runs it. */
#include "proto/limits.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "Run a job on this machine, or on others over ssh"},
    {"status", command_status, "Show this node's jobs, peers and counters"},
    {"why", command_why, "Say what a job is waiting for"},
    {"top", command_top, "Watch the rates, latencies and late ranks of jobs"},
    {"trace", command_trace, "Save a job's recent calls as a file for Perfetto"},
    {"abort", command_abort, "Fail every call of a job"},
    {"drain", command_drain, "Let this node's jobs finish, and take no new ones"},
    {"algorithms", command_algorithms, "List the algorithms, with their needs and costs"},
    {"verify", command_verify, "Prove the algorithms right and free of deadlock"},
    {"explain", command_explain, "Show which algorithm a call gets, and why"},
    {"bench", command_bench, "Time a collective over a range of sizes, and check its results"},
    {"tune", command_tune, "Time the algorithms on real nodes, and write a table"},
    {"table", command_table, "Check, load or import a table, or print the built-in one"},
    {"doctor", command_doctor, "Check this node and its peers, and say how to fix what is wrong"},
    {"keygen", command_keygen, "Make the cluster key"},
};

static void print_help(FILE *stream) {
    fputs("Usage: colldctl COMMAND [OPTIONS]\n"
          "Runs and inspects jobs on colld, the collective offload daemon.\n\n",
          stream);
    for (size_t i = 0; i < ARRAY_LEN(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\n  --help      Show this text, or after a command, that command's options\n"
          "  --version   Show the version\n\n"
          "Example: colldctl run -n 4 --nodes 2 -- ./solver\n",
          stream);
}

static int dispatch(int argc, char **argv) {
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("colldctl " COLLD_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            cli_set_command(commands[i].name);
            return commands[i].run(argc, argv);
        }
    }
    return cli_usage_error("unknown command \"%s\"", argv[0]);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    return cli_finish(dispatch(argc - 1, argv + 1));
}
