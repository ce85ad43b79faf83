/* A user passes the daemon a descriptor whose close takes minutes, by every way there is. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/rogue.h"
#include "tests/faults/kit/wire.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINGER_S = 600, MORE_THAN_THE_THREADS = 100, MORE_THAN_FIT = 2 * MAX_ATTACH_FILES };

static const struct attach_request HARMLESS = {PROTOCOL_VERSION, .kind = ATTACH_ADDRESS};

/* Its peer stays open in this process, and never reads what it has been sent. */
static int make_lingering_socket(void) {
    static const char filler[64 * KIB];
    int small = 1;
    struct wire_port port = wire_bind();
    setsockopt(port.fd, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
    assert_int_equal(listen(port.fd, 1), 0);
    int fd = wire_connect(wire_address(port.address));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    while (send(fd, filler, sizeof filler, MSG_DONTWAIT) > 0)
        continue;
    struct linger linger = {true, LINGER_S};
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger), 0);
    return fd;
}

/* Afterwards only the message holds the lingering socket. */
static bool pass_lingering(int socket, size_t bytes, size_t copies) {
    int fd = make_lingering_socket();
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(MORE_THAN_FIT * sizeof fd)];
    } control = {{.cmsg_len = CMSG_LEN(copies * sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    for (size_t i = 0; i < copies; i++)
        memcpy(CMSG_DATA(&control.header) + i * sizeof fd, &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)&HARMLESS, bytes},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = control.header.cmsg_len};
    bool passed = sendmsg(socket, &message, MSG_NOSIGNAL) >= 0;
    if (passed)
        close(fd);
    return passed;
}

static int attach(const struct rank *rank) {
    struct error error;
    int socket = attach_connect(rank->identity.socket, &error);
    assert_true(socket >= 0);
    return socket;
}

static void in_a_request(const struct rank *rank) {
    assert_true(pass_lingering(attach(rank), sizeof HARMLESS, 1));
}

static void among_more_than_fit(const struct rank *rank) {
    assert_true(pass_lingering(attach(rank), sizeof HARMLESS, MORE_THAN_FIT));
}

static void in_an_empty_message(const struct rank *rank) {
    assert_true(pass_lingering(attach(rank), 0, 1));
}

static void behind_the_last_message_read(const struct rank *rank) {
    int socket = attach(rank);
    assert_int_equal(send(socket, "?", 1, 0), 1);
    assert_int_equal(send(socket, "", 0, 0), 0);
    assert_true(pass_lingering(socket, 0, 1));
}

static void on_many_connections(const struct rank *rank) {
    for (int i = 0; i < MORE_THAN_THE_THREADS; i++)
        in_a_request(rank);
}

static const struct row {
    const char *name;
    void (*pass)(const struct rank *rank);
    bool daemon_is_full;
} rows[] = {
    {"in a request", in_a_request, false},
    {"among more descriptors than fit", among_more_than_fit, false},
    {"in an empty message", in_an_empty_message, false},
    {"behind the last message that is read", behind_the_last_message_read, false},
    {"on many connections", on_many_connections, false},
    {"on a connection that is turned away", in_a_request, true},
};

static atomic_bool *may_end;

static void pass_and_stay(struct rank *rank) {
    process_become(USER_ALICE);
    ((const struct row *)rank->context)->pass(rank);
    rank_step(rank);
    AWAIT(*may_end);
}

static void limit_descriptors(const void *most) {
    pid_t daemon = drill_shared()->cluster->nodes[0].pid;
    struct rlimit limit;
    assert_int_equal(prlimit(daemon, RLIMIT_NOFILE, NULL, &limit), 0);
    limit.rlim_cur = MIN(*(const rlim_t *)most, limit.rlim_max);
    assert_int_equal(prlimit(daemon, RLIMIT_NOFILE, &limit, NULL), 0);
}

/* The daemon is frozen meanwhile, so that the last reference is sure to be its own. */
static void the_daemon_does_not_wait_for_the_close(void **state) {
    const struct row *row = *state;
    require_root();
    const struct drill *drill = drill_shared();
    pid_t daemon = drill->cluster->nodes[0].pid;
    may_end = shared_allocate(sizeof *may_end);
    process_freeze(daemon);
    struct ranks *ranks = ranks_start(drill->cluster, (struct ranks_options){.placement = "0",
                                                                             .body = pass_and_stay,
                                                                             .context = row,
                                                                             .body_joins = true});
    ranks_await_step(ranks, 0, 1);
    if (row->daemon_is_full)
        process_run_as(USER_NOBODY, limit_descriptors, &(rlim_t){drill->idle.descriptors});
    assert_int_equal(kill(daemon, SIGCONT), 0);
    if (row->daemon_is_full) {
        AWAIT(node_has_logged(drill->cluster, 0, "out of file descriptors"));
        process_run_as(USER_NOBODY, limit_descriptors, &(rlim_t){RLIM_INFINITY});
    }
    drill_assert_recovered(drill);
    *may_end = true;
    ranks_finish(ranks);
}

static void answer_on_the_line(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    struct attach_request request = {.kind = ATTACH_AGREE};
    struct attach_files line;
    struct error error;
    if (rank->rank == 0) {
        assert_int_equal(attach_call(rogue.socket, &request, &error, &line), COLLD_OK);
        assert_false(pass_lingering(line.fds[0], 1, 1));
        assert_int_equal(errno, EPIPE);
    }
    rank_meet(rank);
}

static void the_line_of_a_verdict_takes_nothing_back(void **state) {
    (void)state;
    drill_run(
        drill_shared(),
        (struct ranks_options){.placement = "00", .body = answer_on_the_line, .body_joins = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(the_line_of_a_verdict_takes_nothing_back)};
    drill_share((struct cluster_options){.nodes = 1});
    int failures = RUN_DRILL_ROWS(rows, the_daemon_does_not_wait_for_the_close);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
