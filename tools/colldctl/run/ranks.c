#include "tools/colldctl/run/ranks.h"

#include "tools/colldctl/cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

void ranks_export_number(const char *variable, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(variable, text, true);
}

static int explain_failed_start(const char *program, int cause) {
    const char *advice = "";
    if (cause == ENOENT && access(program, F_OK) == 0)
        advice = strchr(program, '/') ? "; its interpreter is missing"
                                      : "; put ./ before a program in this folder";
    cli_fail("cannot run %s (%s)%s", program, strerror(cause), advice);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int ranks_start(struct ranks *ranks, char **program, int rank, const char *socket,
                struct start_options streams) {
    if (socket)
        setenv("COLLD_SOCKET", socket, true);
    ranks_export_number("COLLD_RANK", rank);
    if (rank > 0)
        streams.input = NO_INPUT;
    pid_t pid = supervisor_start(program, streams);
    if (pid < 0)
        return explain_failed_start(program[0], errno);
    ranks->started[ranks->count].rank = rank;
    ranks->started[ranks->count++].pid = pid;
    return EXIT_SUCCESS;
}

void ranks_signal(const struct ranks *ranks, int signal) {
    for (int i = 0; i < ranks->count; i++)
        if (ranks->started[i].pid > 0)
            kill(ranks->started[i].pid, signal);
}

int ranks_note_exit(struct ranks *ranks, pid_t pid) {
    for (int i = 0; i < ranks->count; i++) {
        if (ranks->started[i].pid == pid) {
            ranks->started[i].pid = 0;
            return ranks->started[i].rank;
        }
    }
    return -1;
}
