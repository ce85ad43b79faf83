#include "tools/colldctl/run/daemons.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/report.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

enum { START_PATIENCE_S = 60, STOP_PATIENCE_S = 10 };

struct key_text daemons_make_key(void) {
    struct key_text key;
    unsigned char bytes[sizeof key.text / 2];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(key.text, sizeof key.text, bytes, sizeof bytes);
    return key;
}

const char *daemons_socket(const struct daemons *daemons, int node) {
    return daemons->folder[0] ? daemons->nodes[node].socket : NULL;
}

colld_status daemons_ask_address(const struct daemons *daemons, int node, struct error *reply) {
    return daemon_call(daemons_socket(daemons, node),
                       (struct attach_request){.kind = ATTACH_ADDRESS}, reply);
}

static int make_folder(struct daemons *daemons) {
    static const char name[] = "/colld-XXXXXX";
    const char *parent = getenv("TMPDIR");
    /* A socket's path is short, so a long $TMPDIR will not do. */
    if (!parent || parent[0] != '/' || strlen(parent) + sizeof name > sizeof daemons->folder)
        parent = "/tmp";
    snprintf(daemons->folder, sizeof daemons->folder, "%s%s", parent, name);
    if (mkdtemp(daemons->folder))
        return EXIT_SUCCESS;
    daemons->folder[0] = '\0';
    return cli_fail("cannot make a folder in %s (%s); set TMPDIR", parent, strerror(errno));
}

static int write_key(const char *path, const char *key) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int status = EXIT_SUCCESS;
    if (file < 0 || write(file, key, strlen(key)) != (ssize_t)strlen(key))
        status = cli_fail("cannot write %s (%s)", path, strerror(errno));
    if (file >= 0)
        close(file);
    return status;
}

int daemons_find_colld(char path[PATH_MAX]) {
    char self[PATH_MAX];
    if (supervisor_find_self(self) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    snprintf(path, PATH_MAX, "%s/colld", dirname(self));
    return EXIT_SUCCESS;
}

static int launch(struct daemon *daemon, const char *colld, const char *key_path,
                  const struct daemon_options *options) {
    const char *settings[][2] = {
        {"--socket", daemon->socket},  {"--key-file", key_path},    {"--listen", options->listen},
        {"--device", options->device}, {"--table", options->table}, {"--workers", options->workers},
    };
    const char *argv[2 * ARRAY_LEN(settings) + 3] = {colld, "--quiet"};
    for (size_t i = 0, next = 2; i < ARRAY_LEN(settings); i++) {
        if (settings[i][1]) {
            argv[next++] = settings[i][0];
            argv[next++] = settings[i][1];
        }
    }
    pid_t pid = supervisor_start(
        (char **)argv, (struct start_options){NO_INPUT, STDERR_FILENO, .in_background = true});
    if (pid < 0)
        return cli_fail("cannot run %s (%s); install colld beside colldctl", colld,
                        strerror(errno));
    daemon->pid = pid;
    return EXIT_SUCCESS;
}

static int await_socket(struct daemons *daemons, int node) {
    uint64_t deadline = now_ns() + START_PATIENCE_S * NS_PER_S;
    while (access(daemons->nodes[node].socket, F_OK) != 0) {
        if (now_ns() > deadline)
            return cli_fail("the daemon of node %d was not ready after %d s", node,
                            START_PATIENCE_S);
        struct event event = supervisor_wait(now_ns() + NS_PER_MS);
        if (event.kind == EVENT_SIGNAL)
            return 128 + event.signal;
        if (event.kind == EVENT_ABANDONED ||
            (event.kind == EVENT_EXIT && daemons_report_loss(daemons, &event)))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int start_private(struct daemons *daemons, const struct daemon_options *options) {
    char colld[PATH_MAX], key_path[PATH_MAX];
    if (daemons_find_colld(colld) != EXIT_SUCCESS || make_folder(daemons) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    snprintf(key_path, sizeof key_path, "%s/key", daemons->folder);
    int status = daemons->networked ? write_key(key_path, options->key) : EXIT_SUCCESS;

    /* The first starts alone, so that a bad table or option is reported once. */
    for (int node = 0; node < daemons->count && status == EXIT_SUCCESS; node++) {
        struct daemon daemon = {0};
        snprintf(daemon.socket, sizeof daemon.socket, "%s/node%d.sock", daemons->folder, node);
        status = launch(&daemon, colld, daemons->networked ? key_path : NULL, options);
        daemons->nodes[node] = daemon;
        if (node == 0 && status == EXIT_SUCCESS)
            status = await_socket(daemons, node);
    }
    for (int node = 1; node < daemons->count && status == EXIT_SUCCESS; node++)
        status = await_socket(daemons, node);
    return status;
}

int daemons_start(struct daemons *daemons, const struct daemon_options *options) {
    *daemons = (struct daemons){.count = MAX(options->nodes, 1), .networked = options->nodes > 0};
    struct error reply;
    if (!daemons_must_be_private(options) && daemons_ask_address(daemons, 0, &reply) == COLLD_OK)
        return EXIT_SUCCESS;
    return start_private(daemons, options);
}

static int find_node(const struct daemons *daemons, pid_t pid) {
    for (int node = 0; node < daemons->count; node++)
        if (daemons->nodes[node].pid == pid)
            return node;
    return -1;
}

bool daemons_report_loss(struct daemons *daemons, const struct event *exit) {
    int node = find_node(daemons, exit->pid);
    if (node < 0)
        return false;
    daemons->nodes[node].pid = 0;
    cli_fail("the daemon of node %d %s", node, exit_describe(exit->wait_status).text);
    return true;
}

/* The supervisor kills those that outstay the deadline. */
static int await_exits(struct daemons *daemons, int running) {
    int status = EXIT_SUCCESS;
    uint64_t deadline = now_ns() + STOP_PATIENCE_S * NS_PER_S;
    while (running > 0) {
        struct event event = supervisor_wait(deadline);
        if (event.kind == EVENT_DEADLINE)
            return cli_fail("a daemon did not stop within %d s", STOP_PATIENCE_S);
        if (event.kind != EVENT_EXIT || find_node(daemons, event.pid) < 0)
            continue;
        running--;
        /* One that was still starting had no handler for SIGTERM yet. */
        bool clean = event.wait_status == 0 || exit_status_of(event.wait_status) == 128 + SIGTERM;
        if (!clean && daemons_report_loss(daemons, &event))
            status = EXIT_FAILURE;
    }
    return status;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int daemons_stop(struct daemons *daemons) {
    int running = 0;
    for (int node = 0; node < daemons->count; node++)
        running += daemons->nodes[node].pid > 0 && kill(daemons->nodes[node].pid, SIGTERM) == 0;
    int status = await_exits(daemons, running);
    if (daemons->folder[0] && nftw(daemons->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
        status = cli_fail("cannot remove %s (%s)", daemons->folder, strerror(errno));
    return status;
}
