/* Why no daemon answers. Most often the service cannot start, and its own check knows why. */
#include "tools/colldctl/doctor/checks.h"
#include "tools/colldctl/run/daemons.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns whether it has failed. */
static bool run_check(int output) {
    char colld[PATH_MAX];
    if (daemons_find_colld(colld) != EXIT_SUCCESS)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    pid_t pid;
    int status = 0;
    if (posix_spawn(&pid, colld, &actions, NULL, (char *[]){colld, "--check-config", NULL},
                    environ) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status != 0;
}

static void check_service_config(struct findings *findings) {
    static const char prefix[] = "colld: error: ";
    char text[2 * ERROR_TEXT_BYTES] = "";
    int output = memfd_create("check", MFD_CLOEXEC);
    if (output < 0)
        return;
    if (run_check(output) && pread(output, text, sizeof text - 1, 0) > 0) {
        const char *cause = strstr(text, prefix) ? strstr(text, prefix) + strlen(prefix) : text;
        found_bad(findings, FINDING_PROBLEM, "config", NULL, "%.*s", (int)strcspn(cause, "\n"),
                  cause);
    }
    close(output);
}

void check_absence(struct findings *findings, const struct error *why) {
    const char *socket = getenv("COLLD_SOCKET");
    bool is_service = (!socket || !socket[0]) && access("/etc/colld/colld.conf", F_OK) == 0;
    bool is_root = geteuid() == 0; /* Others cannot read the key. */
    const char *fix = is_root ? "systemctl restart colld; if that fails, see journalctl -u colld"
                              : "have root run colldctl doctor";
    found_bad(findings, FINDING_PROBLEM, "daemon", is_service ? fix : NULL, "%s", why->text);
    if (is_service && is_root)
        check_service_config(findings);
}
