#include "tests/inspect/command.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

enum { MAX_ARGUMENTS = 8, RETRY_US = 120000 };

static atomic_bool *gate;

/* Other users cannot reach Bazel's tree, so they run a copy. */
static struct path install(const struct folder *folder) {
    struct path path = folder_path(folder, "colldctl");
    if (access(path.text, X_OK) == 0)
        return path;
    size_t bytes;
    char *program = file_read("tools/colldctl/colldctl", &bytes);
    folder_write(folder, "colldctl", 0755, program, bytes);
    free(program);
    return path;
}

static void redirect(const struct path *path, int fd) {
    assert_int_equal(dup2(open(path->text, O_WRONLY | O_CLOEXEC), fd), fd);
}

const struct outcome *command_run(const struct cluster *cluster, int node, uid_t user,
                                  const char *const *arguments) {
    static struct outcome outcome;
    struct path program = install(&cluster->folder);
    struct path out = folder_write(&cluster->folder, "out", 0600, "", 0);
    struct path err = folder_write(&cluster->folder, "err", 0600, "", 0);
    const char *argv[MAX_ARGUMENTS + 2] = {program.text};
    for (size_t i = 0; arguments[i]; i++) {
        assert_true(i < MAX_ARGUMENTS);
        argv[i + 1] = arguments[i];
    }
    pid_t pid = process_fork();
    if (pid == 0) {
        redirect(&out, STDOUT_FILENO);
        redirect(&err, STDERR_FILENO);
        node_enter(cluster, node);
        if (user != geteuid())
            process_become(user);
        setenv("COLLD_SOCKET", cluster->nodes[node].socket.text, true);
        execv(program.text, (char **)argv);
        abort();
    }
    int wait_status = process_wait(pid);
    assert_true(WIFEXITED(wait_status));
    free(outcome.out);
    free(outcome.err);
    json_decref(outcome.json);
    outcome.status = WEXITSTATUS(wait_status);
    outcome.out = file_read(out.text, NULL);
    outcome.err = file_read(err.text, NULL);
    outcome.json = json_loads(outcome.out, 0, NULL);
    return &outcome;
}

void await_why(const struct cluster *cluster, int node, const char *timeout, const char *pattern,
               ...) {
    char wanted[512];
    char anywhere[sizeof wanted + 2];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(wanted, sizeof wanted, pattern, arguments);
    va_end(arguments);
    snprintf(anywhere, sizeof anywhere, "*%s*", wanted);
    for (uint64_t give_up_ns = now_ns() + PATIENCE_NS / 2;; usleep(RETRY_US)) {
        const struct outcome *why = colldctl(cluster, node, "why", timeout);
        if (why->status == 0 && fnmatch(anywhere, why->out, 0) == 0)
            return;
        if (now_ns() > give_up_ns)
            fail_msg("on node %d, why never says \"%s\", but:\n%s%s", node, wanted, why->out,
                     why->err);
    }
}

json_t *json_at(json_t *value, const char *path) {
    for (size_t length; *path; path += length + (path[length] == '.')) {
        length = strcspn(path, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(path, NULL, 10))
                                     : json_object_getn(value, path, length);
    }
    return value;
}

void gate_shut(void) {
    gate = shared_allocate(sizeof *gate);
}

void gate_open(void) {
    *gate = true;
}

bool gate_is_open(void) {
    return *gate;
}

void gate_await(void) {
    AWAIT(*gate);
}

int times_logged(const struct cluster *cluster, int node, const char *text) {
    char *log = file_read(cluster->nodes[node].log.text, NULL);
    int times = 0;
    for (const char *at = log; (at = strstr(at, text)); at++)
        times++;
    free(log);
    return times;
}
