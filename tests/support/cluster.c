#include "tests/support/cluster.h"

#include "proto/attach.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 32, KEY_BYTES = 32, LOG_TAIL_BYTES = 8192 };

static struct cluster *newest;

/* The daemon's user cannot reach Bazel's tree, so it runs a copy. */
static void install_daemon(const struct folder *folder) {
    char path[PATH_MAX];
    char *self = realpath("/proc/self/exe", NULL);
    snprintf(path, sizeof path, "%s.runfiles/colld/daemon/colld", self);
    free(self);
    size_t bytes;
    char *program = file_read(getenv("TEST_SRCDIR") ? "daemon/colld" : path, &bytes);
    folder_write(folder, "colld", 0700, program, bytes);
    free(program);
}

static void install_key(const struct folder *folder) {
    char key[KEY_BYTES];
    assert_int_equal(getrandom(key, sizeof key, 0), sizeof key);
    folder_write(folder, "key", 0600, key, sizeof key);
}

static void append(const char **argv, const char *const *words) {
    size_t count = 0;
    while (argv[count])
        count++;
    for (; words && *words; words++) {
        assert_true(count < MAX_ARGUMENTS);
        argv[count++] = *words;
    }
}

/* Runs in the cluster's folder. */
static _Noreturn void exec_daemon(const struct cluster_options *options, const char *socket) {
    const char *argv[MAX_ARGUMENTS + 1] = {"./colld", "--socket", socket};
    if (!options->keyless)
        append(argv, WORDS("--key-file", "key"));
    if (!options->keyless && !options->own_hosts)
        append(argv, WORDS("--listen", "127.0.0.1:0", "--device", "lo"));
    if (options->table)
        append(argv, WORDS("--table", "table"));
    append(argv, options->arguments);
    for (const char *const *setting = options->environment; setting && *setting; setting++)
        putenv((char *)*setting);
    execv(argv[0], (char **)argv);
    perror("cannot run colld");
    _exit(EXIT_FAILURE);
}

void node_enter_as_daemon(const struct cluster *cluster, int node, const char *log_path) {
    node_enter(cluster, node);
    if (geteuid() != cluster->folder.owner)
        process_become(cluster->folder.owner);
    int log = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    assert_int_equal(chdir(cluster->folder.path.text), 0);
}

/* Renamed into place, since another daemon may be reading it. */
void cluster_write_table(const struct cluster *cluster, const char *text) {
    struct path next = folder_write(&cluster->folder, "next-table", 0600, text, strlen(text));
    assert_int_equal(rename(next.text, folder_path(&cluster->folder, "table").text), 0);
}

static void launch(struct cluster *cluster, int index) {
    const struct cluster_options *options = &cluster->options;
    struct node *node = &cluster->nodes[index];
    char name[32];
    snprintf(name, sizeof name, "node%d.sock", index);
    node->socket = folder_path(&cluster->folder, name);
    snprintf(name, sizeof name, "node%d.log", index);
    node->log = folder_write(&cluster->folder, name, 0600, "", 0);
    if (options->table)
        cluster_write_table(cluster, options->table);

    node->pid = process_fork();
    if (node->pid > 0)
        return;
    node_enter_as_daemon(cluster, index, node->log.text);
    exec_daemon(options, node->socket.text);
}

static void print_log(const struct cluster *cluster, int node) {
    size_t bytes;
    char *log = file_read(cluster->nodes[node].log.text, &bytes);
    fprintf(stderr, "The log of node %d:\n%s", node, log + bytes - MIN(bytes, LOG_TAIL_BYTES));
    free(log);
}

static bool is_ready(struct cluster *cluster, int index) {
    struct node *node = &cluster->nodes[index];
    int wait_status;
    if (process_has_ended(node->pid, &wait_status)) {
        node->pid = 0;
        print_log(cluster, index);
        fail_msg("the daemon of node %d %s as it started", index,
                 process_describe_end(wait_status));
    }
    return colld_daemon_address(node->socket.text, node->address) == COLLD_OK;
}

struct cluster *cluster_start(struct cluster_options options) {
    assert_in_range(options.nodes, 1, MAX_NODES);
    if (options.own_hosts && !hosts_are_possible())
        skip();
    struct cluster *cluster = malloc(sizeof *cluster);
    *cluster = (struct cluster){.options = options, .older = newest};
    folder_init(&cluster->folder, geteuid() == 0 ? USER_NOBODY : geteuid());
    newest = cluster;

    install_daemon(&cluster->folder);
    install_key(&cluster->folder);
    if (options.own_hosts)
        hosts_init(&cluster->hosts, options.nodes);
    for (int node = 0; node < options.nodes; node++)
        launch(cluster, node);
    for (int node = 0; node < options.nodes; node++)
        AWAIT(is_ready(cluster, node));
    return cluster;
}

void node_start(struct cluster *cluster, int node) {
    assert_int_equal(cluster->nodes[node].pid, 0);
    launch(cluster, node);
    AWAIT(is_ready(cluster, node));
}

int node_stop(struct cluster *cluster, int node, int signal) {
    pid_t pid = cluster->nodes[node].pid;
    assert_true(pid > 0);
    cluster->nodes[node].pid = 0;
    /* First: later, it could cancel the stop with which LeakSanitizer attaches at exit. */
    if (signal == SIGTERM || signal == SIGINT)
        kill(pid, SIGCONT);
    kill(pid, signal);
    return process_wait(pid);
}

/* Returns how many did not stop cleanly. */
static int stop_daemons(struct cluster *cluster) {
    int failures = 0;
    for (int node = 0; node < cluster->options.nodes; node++) {
        int wait_status = cluster->nodes[node].pid ? node_stop(cluster, node, SIGTERM) : 0;
        if (wait_status == 0)
            continue;
        print_log(cluster, node);
        fprintf(stderr, "The daemon of node %d %s.\n", node, process_describe_end(wait_status));
        failures++;
    }
    return failures;
}

int clusters_stop(void **state) {
    (void)state;
    int failures = 0;
    while (newest) {
        struct cluster *cluster = newest;
        newest = cluster->older;
        failures += stop_daemons(cluster);
        hosts_fini(&cluster->hosts);
        folder_fini(&cluster->folder);
        free(cluster);
    }
    return failures;
}

void node_enter(const struct cluster *cluster, int node) {
    if (cluster->options.own_hosts)
        hosts_enter(&cluster->hosts, node);
}

json_t *node_status(const struct cluster *cluster, int node) {
    struct error error;
    struct attach_files files = {0};
    struct attach_request request = {.kind = ATTACH_STATUS};
    int socket = attach_connect(cluster->nodes[node].socket.text, &error);
    if (socket < 0 || attach_call(socket, &request, &error, &files) != COLLD_OK)
        fail_msg("node %d gives no status: %s", node, error.text);
    close(socket);

    lseek(files.fds[0], 0, SEEK_SET);
    FILE *report = fdopen(files.fds[0], "r");
    json_t *status = json_loadf(report, 0, NULL);
    fclose(report);
    assert_non_null(status);
    return status;
}

uint64_t node_counter(const struct cluster *cluster, int node, const char *name) {
    json_t *status = node_status(cluster, node);
    json_int_t value = 0;
    int result = json_unpack(status, "{s{sI}}", "counters", name, &value);
    json_decref(status);
    assert_int_equal(result, 0);
    return (uint64_t)value;
}

bool node_has_logged(const struct cluster *cluster, int node, const char *text) {
    char *log = file_read(cluster->nodes[node].log.text, NULL);
    bool found = strstr(log, text) != NULL;
    free(log);
    return found;
}

void cluster_print_logs(const struct cluster *cluster) {
    for (int node = 0; node < cluster->options.nodes; node++)
        print_log(cluster, node);
}
