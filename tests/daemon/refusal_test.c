/* What colld says, and how it exits, when it is asked for help or cannot start. */
#include "proto/limits.h"
#include "tests/faults/kit/drill.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MAX_WORDS = 16 };

#define KEYED(...) WORDS("--key-file", "key", "--listen", "127.0.0.1:0", __VA_ARGS__)
#define SAYS(status, pattern) .exit_status = (status), .output = (pattern)
#define TEN_BYTES "0123456789"
#define FORTY_BYTES TEN_BYTES TEN_BYTES TEN_BYTES TEN_BYTES

static const struct row {
    const char *name;
    const char *const *arguments;
    int exit_status;
    const char *output;
    struct {
        const char *text;
        mode_t mode;
    } file; /* Is named "file". */
} rows[] = {
    {"--help", WORDS("--help"),
     SAYS(0, "Usage: colld*--socket*--key-file*--listen*--device*"
             "--data-ports*--cpus*--workers*--table*--quiet*Example")},
    {"-h", WORDS("-h"), SAYS(0, "Usage: colld")},
    {"--version", WORDS("--version"), SAYS(0, "colld " COLLD_VERSION)},
    {"an unknown option", WORDS("--fast"), SAYS(EXIT_USAGE, "--fast*colld --help")},
    {"an option with no value", WORDS("--table"), SAYS(EXIT_USAGE, "--table*colld --help")},
    {"a word that is no option", WORDS("start"), SAYS(EXIT_USAGE, "only options, not \"start\"")},

    {"--listen with a name", WORDS("--listen", "here:1"), SAYS(EXIT_USAGE, "--listen*\"here:1\"")},
    {"--listen with a long address", WORDS("--listen", "127.100.100.1000:1"),
     SAYS(EXIT_USAGE, "--listen")},
    {"--listen with a large port", WORDS("--listen", "127.0.0.1:65536"),
     SAYS(EXIT_USAGE, "--listen")},
    {"--listen with an empty port", WORDS("--listen", "127.0.0.1:"), SAYS(EXIT_USAGE, "--listen")},
    {"--listen on another host's address", KEYED("--listen", "192.0.2.99:0"),
     SAYS(1, "matches --listen")},
    {"--device that is not there", KEYED("--device", "absent0"),
     SAYS(1, "matches absent0*this host has")},
    {"--device that is no RDMA port", KEYED("--device", "absent_0:1"),
     SAYS(1, "device absent_0:1*--device")},
    {"--data-ports with one port", WORDS("--data-ports", "7480"),
     SAYS(EXIT_USAGE, "--data-ports*\"7480\"")},
    {"--data-ports backwards", WORDS("--data-ports", "7490-7480"),
     SAYS(EXIT_USAGE, "--data-ports")},
    {"--data-ports from 0", WORDS("--data-ports", "0-9"), SAYS(EXIT_USAGE, "--data-ports")},
    {"--data-ports beyond the last", WORDS("--data-ports", "9-65536"),
     SAYS(EXIT_USAGE, "--data-ports")},
    {"--data-ports fewer than workers", KEYED("--data-ports", "7480-7481", "--workers", "3"),
     SAYS(1, "--data-ports")},
    {"--cpus with a word", WORDS("--cpus", "all"), SAYS(1, "--cpus*\"all\"")},
    {"--cpus empty", WORDS("--cpus", ""), SAYS(1, "--cpus takes a list")},
    {"--cpus that are not there", WORDS("--cpus", "60000"), SAYS(1, "cores 60000*lscpu")},
    {"--workers 0", WORDS("--workers", "0"), SAYS(EXIT_USAGE, "--workers*1 to 16*\"0\"")},
    {"--workers 17", WORDS("--workers", "17"), SAYS(EXIT_USAGE, "--workers*\"17\"")},
    {"--workers negative", WORDS("--workers", "-1"), SAYS(EXIT_USAGE, "--workers*\"-1\"")},
    {"--workers with a unit", WORDS("--workers", "2x"), SAYS(EXIT_USAGE, "--workers*\"2x\"")},

    {"a missing key", KEYED("--key-file", "absent"), SAYS(1, "key absent*No such file*make one")},
    {"a key that is a folder", KEYED("--key-file", "."), SAYS(1, "not a regular file")},
    {"a short key",
     KEYED("--key-file", "file"),
     SAYS(1, "key file has 10 bytes*needs 32"),
     {TEN_BYTES, 0600}},
    {"a key that others can read",
     KEYED("--key-file", "file"),
     SAYS(1, "other users*key file*0604*chmod 600"),
     {FORTY_BYTES, 0604}},
    {"a key that the group can read",
     KEYED("--key-file", "file"),
     SAYS(1, "other users*0640"),
     {FORTY_BYTES, 0640}},
    {"a key that it cannot read",
     KEYED("--key-file", "file"),
     SAYS(1, "Permission denied*daemon's user"),
     {FORTY_BYTES, 0}},

    {"a missing table", WORDS("--table", "absent"), SAYS(1, "absent*No such file")},
    {"a broken table",
     WORDS("--table", "file"),
     SAYS(1, "file:3:*fastest"),
     {"colld-table 1\n\nallreduce -> fastest\n", 0600}},

    {"a file where the socket goes",
     WORDS("--socket", "file"),
     SAYS(1, "file exists and is not a socket"),
     {"precious", 0600}},
    {"a live socket", WORDS("--socket", "node0.sock"),
     SAYS(1, "another daemon is running at node0.sock")},
    {"an empty socket path", WORDS("--socket", ""), SAYS(1, "--socket takes a path")},
    {"a long socket path", WORDS("--socket", FORTY_BYTES FORTY_BYTES FORTY_BYTES),
     SAYS(1, "--socket takes a path")},
    {"a socket in no folder", WORDS("--socket", "no/such/sock"),
     SAYS(1, "cannot make the socket no/such/sock*--socket")},
};

/* Node 0 lends its folder and its host, and its daemon is the one that is in the way. */
static const struct cluster *cluster(void) {
    return drill_shared()->cluster;
}

static void assert_exits(const char *const *arguments, int exit_status, const char *pattern) {
    const struct folder *folder = &cluster()->folder;
    const char *argv[MAX_WORDS + 1] = {"./colld", "--socket", "spare.sock"};
    for (size_t count = 3; *arguments && count < MAX_WORDS; count++)
        argv[count] = *arguments++;
    struct path log = folder_write(folder, "output", 0600, "", 0);
    pid_t pid = process_fork();
    if (pid == 0) {
        node_enter_as_daemon(cluster(), 0, log.text);
        execv(argv[0], (char **)argv);
        _exit(EXIT_FAILURE);
    }

    int wait_status = process_wait(pid);
    char *output = file_read(log.text, NULL);
    assert_says(output, "%s", pattern);
    free(output);
    assert_int_equal(wait_status, W_EXITCODE(exit_status, 0));
    assert_int_equal(access(folder_path(folder, "spare.sock").text, F_OK), -1);
}

static void colld_ends_at_once(void **state) {
    const struct row *row = *state;
    const struct folder *folder = &cluster()->folder;
    struct path file = folder_path(folder, "file");
    unlink(file.text);
    if (row->file.text) {
        folder_write(folder, "file", 0600, row->file.text, strlen(row->file.text));
        assert_int_equal(chmod(file.text, row->file.mode), 0);
    }
    assert_exits(row->arguments, row->exit_status, row->output);
    if (row->file.mode) {
        char *content = file_read(file.text, NULL);
        assert_string_equal(content, row->file.text);
        free(content);
    }
    drill_assert_recovered(drill_shared());
}

static void its_port_is_taken(void **state) {
    (void)state;
    assert_exits(KEYED("--listen", cluster()->nodes[0].address), 1,
                 "cannot listen on*Address already in use*--listen");
}

static void it_has_several_interfaces_to_choose_from(void **state) {
    (void)state;
    if (!hosts_are_named())
        skip();
    hosts_run(&cluster()->hosts, 0,
              "ip link add name eth1 up type veth peer name eth2; ip link set eth2 up;"
              "ip address add 198.51.100.1/24 dev eth1;"
              "until ip link show eth1 | grep -q 'state UP'; do sleep 0.01; done");
    assert_exits(WORDS("--key-file", "key", "--listen", ":0"), 1,
                 "several network interfaces (eth0, eth1)*--device NAME");
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(its_port_is_taken),
                                       DRILL_TEST(it_has_several_interfaces_to_choose_from)};
    drill_share((struct cluster_options){.nodes = 1, .own_hosts = hosts_are_named()});
    int failures = RUN_DRILL_ROWS(rows, colld_ends_at_once);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
