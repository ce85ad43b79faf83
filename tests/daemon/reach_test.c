/* A rank cannot say who it is, or cannot reach its daemon or the job's root. */
#include "proto/attach.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/wire.h"

#include <sched.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#define OTHER_VERSION (PROTOCOL_VERSION + 41)
#define THIRTY_TWO_BYTES "0123456789abcdef0123456789abcdef"
#define TOO_LONG THIRTY_TWO_BYTES THIRTY_TWO_BYTES THIRTY_TWO_BYTES THIRTY_TWO_BYTES

/* Each row spoils one variable of an environment that works. */
static const struct setting {
    const char *name;
    const char *variable;
    const char *value; /* NULL unsets it. */
    colld_status status;
    const char *error;
} settings[] = {
    {"nothing is wrong", "COLLD_ROOT", NULL, COLLD_OK, NULL},
    {"no job", "COLLD_JOB", NULL, COLLD_ERR_INVALID, "COLLD_JOB is not set*colldctl run"},
    {"an empty job", "COLLD_JOB", "", COLLD_ERR_INVALID, "COLLD_JOB is not set"},
    {"a long job", "COLLD_JOB", TOO_LONG, COLLD_ERR_INVALID, "name is longer than 127"},
    {"no rank", "COLLD_RANK", NULL, COLLD_ERR_INVALID, "COLLD_RANK is not set"},
    {"a rank in words", "COLLD_RANK", "one", COLLD_ERR_INVALID, "COLLD_RANK is \"one\""},
    {"a negative rank", "COLLD_RANK", "-1", COLLD_ERR_INVALID, "COLLD_RANK is \"-1\""},
    {"a rank beyond the size", "COLLD_RANK", "1", COLLD_ERR_INVALID, "rank 1 is not one of*0 to 0"},
    {"no size", "COLLD_SIZE", NULL, COLLD_ERR_INVALID, "COLLD_SIZE is not set"},
    {"a size of 0", "COLLD_SIZE", "0", COLLD_ERR_INVALID, "1 to 1048576 ranks, not 0"},
    {"a size that wraps to 1", "COLLD_SIZE", "4294967297", COLLD_ERR_INVALID, "COLLD_SIZE is"},
    {"a timeout with a unit", "COLLD_JOIN_TIMEOUT", "5s", COLLD_ERR_INVALID,
     "COLLD_JOIN_TIMEOUT is"},
    {"an unknown algorithm", "COLLD_ALGORITHM", "magic", COLLD_ERR_INVALID,
     "COLLD_ALGORITHM*magic"},
    {"a root with port 0", "COLLD_ROOT", "127.0.0.1:0", COLLD_ERR_INVALID, "port above 0"},
    {"a root with a large port", "COLLD_ROOT", "127.0.0.1:65536", COLLD_ERR_INVALID, "port*65536"},
    {"a root with a named port", "COLLD_ROOT", "127.0.0.1:http", COLLD_ERR_INVALID, "port*http"},
    {"no daemon", "COLLD_SOCKET", "absent", COLLD_ERR_NO_DAEMON, "rank 0*at absent*start colld"},
    {"a socket that is a file", "COLLD_SOCKET", "key", COLLD_ERR_NO_DAEMON,
     "no daemon answers at key"},
    {"a long socket", "COLLD_SOCKET", TOO_LONG, COLLD_ERR_INVALID, "at most 107 bytes"},
};

static void join_from_the_environment(struct rank *rank) {
    const struct setting *row = rank->context;
    assert_int_equal(chdir(rank->cluster->folder.path.text), 0);
    unsetenv("COLLD_ROOT");
    setenv("COLLD_SOCKET", rank->identity.socket, true);
    setenv("COLLD_JOB", rank->identity.job, true);
    setenv("COLLD_RANK", "0", true);
    setenv("COLLD_SIZE", "1", true);
    assert_int_equal(row->value ? setenv(row->variable, row->value, true) : unsetenv(row->variable),
                     0);
    colld_status status = colld_join(NULL, &rank->world);
    assert_int_equal(rank->world != NULL, row->status == COLLD_OK);
    if (row->status != COLLD_OK)
        assert_fails(status, row->status, "%s", row->error);
}

static void run_one_rank(const struct cluster *on, rank_fn *body, const void *context) {
    ranks_run(on, (struct ranks_options){
                      .placement = "0", .body = body, .body_joins = true, .context = context});
}

static void the_environment_is_checked(void **state) {
    run_one_rank(drill_shared()->cluster, join_from_the_environment, *state);
    drill_assert_recovered(drill_shared());
}

struct detour {
    const char *root;   /* Or NULL, to keep it. */
    const char *socket; /* Likewise. */
    colld_status status;
    char error[256];
};

static void join_by_a_detour(struct rank *rank) {
    const struct detour *detour = rank->context;
    rank->identity.root = detour->root ? detour->root : rank->identity.root;
    rank->identity.socket = detour->socket ? detour->socket : rank->identity.socket;
    assert_fails(colld_join(&rank->identity, &rank->world), detour->status, "%s", detour->error);
}

PRINTF_LIKE(3, 4)
static void assert_join_fails(const struct cluster *on, struct detour detour, const char *pattern,
                              ...) {
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(detour.error, sizeof detour.error, pattern, arguments);
    va_end(arguments);
    run_one_rank(on, join_by_a_detour, &detour);
    drill_assert_recovered(drill_shared());
}

static void join_with_no_network(struct rank *rank) {
    assert_int_equal(unshare(CLONE_NEWNET), 0);
    rank->identity.root = "root.invalid:7000";
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_INVALID,
                 "\"root.invalid\" has no IPv4 address*COLLD_ROOT");
}

static void the_root_is_unknown(void **state) {
    (void)state;
    if (!hosts_are_named())
        skip();
    run_one_rank(drill_shared()->cluster, join_with_no_network, NULL);
}

static void nothing_listens_at_the_root(void **state) {
    (void)state;
    struct wire_port port = wire_bind();
    assert_join_fails(
        drill_shared()->cluster, (struct detour){port.address, .status = COLLD_ERR_PEER_LOST},
        "rank 0*cannot reach the daemon at %s (Connection refused)*check colld", port.address);
    close(port.fd);
}

static void the_root_has_another_key(void **state) {
    (void)state;
    const struct cluster *other = cluster_start((struct cluster_options){.nodes = 1});
    const char *root = other->nodes[0].address;
    assert_join_fails(drill_shared()->cluster, (struct detour){root, .status = COLLD_ERR_REFUSED},
                      "rank 0*daemon at %s*the same --key-file", root);
    AWAIT(node_counter(other, 0, "connections_refused") == 1);
}

static void its_daemon_has_no_key(void **state) {
    (void)state;
    const char *root = drill_shared()->cluster->nodes[0].address;
    assert_join_fails(cluster_start((struct cluster_options){.nodes = 1, .keyless = true}),
                      (struct detour){root, .status = COLLD_ERR_REFUSED},
                      "rank 0*daemon on * has no key*--key-file");
}

/* Mocks answer one connection, and keep it open until they are killed. */
static pid_t start_mock(int listener, void (*answer)(int fd)) {
    assert_int_equal(listen(listener, 1), 0);
    pid_t pid = process_fork();
    if (pid == 0) {
        answer(wire_accept(listener));
        pause();
    }
    close(listener);
    return pid;
}

static void greet_in_another_version(int fd) {
    wire_mirror_greeting(fd, OTHER_VERSION);
}

static void answer_as_a_web_server(int fd) {
    static const char reply[] = "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n\r\n";
    wire_send(fd, reply, strlen(reply));
}

static void the_root_speaks_another_version(void **state) {
    (void)state;
    struct wire_port port = wire_bind();
    pid_t mock = start_mock(port.fd, greet_in_another_version);
    assert_join_fails(drill_shared()->cluster,
                      (struct detour){port.address, .status = COLLD_ERR_REFUSED},
                      "%s (it speaks protocol %d and this daemon %d; upgrade", port.address,
                      OTHER_VERSION, PROTOCOL_VERSION);
    process_kill(mock);
}

static void the_root_is_another_program(void **state) {
    (void)state;
    struct wire_port port = wire_bind();
    pid_t mock = start_mock(port.fd, answer_as_a_web_server);
    assert_join_fails(drill_shared()->cluster,
                      (struct detour){port.address, .status = COLLD_ERR_REFUSED},
                      "%s (it is not a colld daemon)", port.address);
    process_kill(mock);
}

/* Only the first field is the same in every version. */
static const uint32_t foreign_message[3] = {OTHER_VERSION};

static void reply_in_another_version(int fd) {
    wire_send(fd, foreign_message, sizeof foreign_message);
}

static void its_daemon_speaks_another_version(void **state) {
    (void)state;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s",
             folder_path(&drill_shared()->cluster->folder, "mock.sock").text);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    pid_t mock = start_mock(listener, reply_in_another_version);
    assert_join_fails(drill_shared()->cluster,
                      (struct detour){NULL, address.sun_path, .status = COLLD_ERR_REFUSED},
                      "daemon speaks protocol %d and this program %d", OTHER_VERSION,
                      PROTOCOL_VERSION);
    process_kill(mock);
}

static void a_client_of_another_version_learns_the_daemons(void **state) {
    (void)state;
    struct attach_reply reply;
    int fd = attach_connect(drill_shared()->cluster->nodes[0].socket.text, &reply.result);
    reply_in_another_version(fd);
    assert_int_equal(recv(fd, &reply, sizeof reply, 0), sizeof reply);
    assert_int_equal(reply.version, PROTOCOL_VERSION);
    assert_int_equal(reply.result.status, COLLD_ERR_REFUSED);
    wire_await_hangup(fd);
    drill_assert_recovered(drill_shared());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DRILL_TEST(the_root_is_unknown),
        DRILL_TEST(nothing_listens_at_the_root),
        DRILL_TEST(the_root_has_another_key),
        DRILL_TEST(its_daemon_has_no_key),
        DRILL_TEST(the_root_speaks_another_version),
        DRILL_TEST(the_root_is_another_program),
        DRILL_TEST(its_daemon_speaks_another_version),
        DRILL_TEST(a_client_of_another_version_learns_the_daemons),
    };
    drill_share((struct cluster_options){.nodes = 1}); /* On loopback, where the test is too. */
    int failures = RUN_DRILL_ROWS(settings, the_environment_is_checked);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
