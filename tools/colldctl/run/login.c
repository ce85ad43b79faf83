#include "tools/colldctl/run/login.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/supervisor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_SHELL_BYTES = 4096 };

struct login {
    char *argv[MAX_SHELL_BYTES / 2 + 3];
    char shell[MAX_SHELL_BYTES];
    char command[4 * PATH_MAX + 32];
};

static bool is_this_machine(const char *host) {
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    return strcasecmp(host, "localhost") == 0 || strcasecmp(host, own) == 0;
}

/* The path is the only text that the host's shell reads. */
static void write_command(char *command, const char *path) {
    command = stpcpy(command, "exec '");
    for (; *path; path++)
        command = *path == '\'' ? stpcpy(command, "'\\''") : mempcpy(command, path, 1);
    stpcpy(command, "' run --agent");
}

static void compose(struct login *login, const char *shell, const char *host, char *path) {
    char **next = login->argv;
    if (is_this_machine(host)) {
        *next++ = path;
        *next++ = "run";
        *next = "--agent";
        return;
    }
    snprintf(login->shell, sizeof login->shell, "%s", shell);
    char *rest = login->shell;
    while ((*next = strtok_r(rest, " \t", &rest)))
        next++;
    write_command(login->command, path);
    *next++ = (char *)host;
    *next = login->command;
}

pid_t login_start(const char *shell, const char *host, struct channel *channel) {
    char path[PATH_MAX];
    if (supervisor_find_self(path) != EXIT_SUCCESS)
        return -1;
    struct login login = {0};
    compose(&login, shell, host, path);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        cli_fail("cannot make a socket for %s (%s); check ulimit -n", host, strerror(errno));
        return -1;
    }
    pid_t pid = supervisor_start(login.argv, (struct start_options){ends[1], ends[1], true});
    if (pid < 0) {
        cli_fail("cannot run %s (%s)", login.argv[0], strerror(errno));
        close(ends[0]);
    } else {
        *channel = (struct channel){.in = ends[0], .out = ends[0]};
    }
    close(ends[1]);
    return pid;
}
