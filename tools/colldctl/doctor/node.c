#include "proto/limits.h"
#include "tools/colldctl/doctor/checks.h"
#include "tools/colldctl/json_values.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTART "colldctl drain && systemctl restart colld"

enum { ENOUGH_FILES = 4 * MAX_LOCAL_RANKS };

/* By the inode's time, since a copy may keep the content's. */
static bool has_changed(const json_t *setup, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 &&
           (double)file.st_ctim.tv_sec + (double)file.st_ctim.tv_nsec / NS_PER_S >
               real_field(setup, "started");
}

static void check_version(struct findings *findings, const json_t *report, const json_t *setup) {
    const char *version = text_field(report, "version");
    if (strcmp(version, COLLD_VERSION) != 0)
        found_bad(findings, FINDING_WARNING, "version", "after an upgrade: " RESTART,
                  "the daemon is version %s, and colldctl " COLLD_VERSION, version);
    else if (has_changed(setup, text_field(setup, "program")))
        found_bad(findings, FINDING_WARNING, "version", RESTART,
                  "%s has been replaced since the daemon started", text_field(setup, "program"));
    else
        found_good(findings, "version", "the daemon and colldctl are both %s", version);
}

static void check_config(struct findings *findings, const json_t *setup) {
    const char *path = text_field(setup, "config_file");
    if (has_changed(setup, path))
        found_bad(findings, FINDING_WARNING, "config", "colld --check-config && " RESTART,
                  "%s has changed since the daemon started", path);
    else if (path[0])
        found_good(findings, "config", "%s", path);
}

static void check_key(struct findings *findings, const json_t *setup, const char *path) {
    struct stat file = {0};
    if (stat(path, &file) != 0 && errno == ENOENT)
        found_bad(findings, FINDING_WARNING, "key", "copy it back from another node, or: " RESTART,
                  "%s is gone, but the daemon still uses it", path);
    else if (file.st_mode & (S_IRWXG | S_IRWXO))
        found_bad(findings, FINDING_PROBLEM, "key",
                  "chmod 600 it; if anyone may have read it, change the key",
                  "%s is open to other users, so the daemon would not start again", path);
    else if (has_changed(setup, path))
        found_bad(findings, FINDING_WARNING, "key", RESTART,
                  "%s has changed since the daemon read it", path);
    else
        found_good(findings, "key", "%s", path);
}

static void explain_lack_of_key(struct findings *findings, const json_t *setup) {
    const char *config = text_field(setup, "config_file");
    const char *slash = strrchr(config, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/key", slash ? (int)(slash - config) : 0, config);
    if (slash && access(path, F_OK) == 0)
        found_bad(findings, FINDING_PROBLEM, "key", RESTART,
                  "%s came after the daemon started, so it still serves this node only", path);
    else
        found_bad(findings, FINDING_WARNING, "key",
                  slash ? "colldctl keygen on one node; copy the key to the rest; restart colld"
                        : "colldctl keygen FILE; start every node's colld with --key-file FILE",
                  "the daemon has none, so it serves this node only");
}

static void check_keys(struct findings *findings, const json_t *setup) {
    const json_t *keys = json_object_get(setup, "key_files");
    if (json_array_size(keys) == 0)
        explain_lack_of_key(findings, setup);
    for (size_t i = 0; i < json_array_size(keys); i++)
        check_key(findings, setup, json_string_value(json_array_get(keys, i)));
}

static void check_limits(struct findings *findings, const json_t *setup, bool uses_rdma) {
    long long files = integer_field(setup, "max_files");
    long long locked_bytes = integer_field(setup, "max_locked_bytes");
    if (files >= 0 && files < ENOUGH_FILES)
        found_bad(findings, FINDING_WARNING, "limits",
                  "raise its ulimit -Hn, or LimitNOFILE in its unit",
                  "the daemon can open only %lld files, and each rank and peer takes some", files);
    else
        found_good(findings, "limits", "the daemon can open enough files");
    if (uses_rdma && locked_bytes >= 0)
        found_bad(findings, FINDING_WARNING, "limits",
                  "start it under ulimit -l unlimited, or LimitMEMLOCK=infinity in its unit",
                  "the daemon can lock only %lld KiB, and RDMA locks its buffers",
                  locked_bytes / 1024);

    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        found_bad(findings, FINDING_WARNING, "limits", "start ranks under ulimit -v unlimited",
                  "this shell limits address space, and ranks map large, sparse files");
}

/* Writes a name such as mlx5_0:1. */
static bool find_active_rdma_port(char *name, size_t capacity) {
    glob_t states = {0};
    bool is_active = false;
    glob("/sys/class/infiniband/*/ports/*/state", 0, NULL, &states);
    for (size_t i = 0; i < states.gl_pathc && !is_active; i++) {
        char state[32], device[64], port[16];
        FILE *file = fopen(states.gl_pathv[i], "re");
        if (!file)
            continue;
        is_active = fgets(state, sizeof state, file) && strstr(state, ": ACTIVE\n") &&
                    sscanf(states.gl_pathv[i], "/sys/class/infiniband/%63[^/]/ports/%15[^/]",
                           device, port) == 2;
        if (is_active)
            snprintf(name, capacity, "%s:%s", device, port);
        fclose(file);
    }
    globfree(&states);
    return is_active;
}

static void check_device(struct findings *findings, const json_t *report, bool uses_rdma) {
    const char *transport = text_field(report, "transport");
    const char *address = text_field(report, "address");
    char port[96];
    if (!uses_rdma && find_active_rdma_port(port, sizeof port))
        found_bad(findings, FINDING_WARNING, "device", "to use RDMA, set device to that port",
                  "the daemon uses %s, though the RDMA port %s is active", transport, port);
    else if (strncmp(address, "127.", 4) == 0)
        found_bad(findings, FINDING_WARNING, "device",
                  "set device or listen to the cluster's interface",
                  "the daemon is at %s, which no other host can reach", address);
    else
        found_good(findings, "device", "%s, at %s", transport, address);
}

bool daemon_uses_rdma(const json_t *report) {
    return strstr(text_field(report, "transport"), " ib ") != NULL;
}

void check_node(struct findings *findings, const json_t *report) {
    const json_t *setup = json_object_get(report, "setup");
    bool uses_rdma = daemon_uses_rdma(report);
    check_version(findings, report, setup);
    check_config(findings, setup);
    check_keys(findings, setup);
    check_limits(findings, setup, uses_rdma);
    if (text_field(report, "address")[0])
        check_device(findings, report, uses_rdma);
}
