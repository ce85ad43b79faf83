/* UCX obeys whoever connects to its TCP port, so nobody but a daemon may get that far. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/wire.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static struct sockaddr_in port_of(int node, uint16_t port) {
    struct sockaddr_in address = wire_address(drill_shared()->cluster->nodes[node].address);
    address.sin_port = htons(port);
    return address;
}

static struct sockaddr_in data_port_of(int node) {
    const struct node *daemon = &drill_shared()->cluster->nodes[node];
    struct port_list listening = census_take(daemon->pid).listening;
    bool first_is_control = htons(listening.ports[0]) == wire_address(daemon->address).sin_port;
    return port_of(node, listening.ports[first_is_control]);
}

/* The target is on node 0, which has admitted the daemon of node 1. */
static const struct stranger {
    const char *name;
    int node;
    uid_t user;
} strangers[] = {
    {"from a host that it has never met", 2, USER_BOB},
    {"from another user on a member host", 1, USER_BOB},
    {"from the daemon's own user on a member host", 1, USER_NOBODY},
    {"from another user on the same host", 0, USER_BOB},
};

/* Closing a socket with bytes unread resets the connection. The daemon is frozen until they are
 * there. */
static pid_t knock(const struct stranger *stranger, struct sockaddr_in port) {
    pid_t pid = process_fork();
    if (pid > 0)
        return pid;
    node_enter(drill_shared()->cluster, stranger->node);
    process_become(stranger->user);
    int fd = wire_connect(port);
    wire_send(fd, "hello", strlen("hello"));
    raise(SIGSTOP);
    assert_int_equal(wire_await_hangup(fd), ECONNRESET);
    _exit(EXIT_SUCCESS);
}

static void a_connection_is_closed_unread(void **state) {
    require_root();
    const struct cluster *cluster = drill_shared()->cluster;
    struct bystander *bystander = bystander_start(cluster, "01");
    uint64_t refused = node_counter(cluster, 0, "connections_refused");
    struct sockaddr_in port = data_port_of(0);

    process_freeze(cluster->nodes[0].pid);
    pid_t stranger = knock(*state, port);
    process_await_stop(stranger);
    kill(cluster->nodes[0].pid, SIGCONT);
    kill(stranger, SIGCONT);
    assert_int_equal(process_wait(stranger), 0);
    assert_int_equal(node_counter(cluster, 0, "connections_refused"), refused + 1);
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

static const struct claim {
    const char *name;
    int options[2];
    bool any_address;
} claims[] = {
    {"plainly", {0}, false},
    {"with SO_REUSEADDR", {SO_REUSEADDR}, false},
    {"with SO_REUSEPORT", {SO_REUSEPORT}, false},
    {"with both, on any address", {SO_REUSEADDR, SO_REUSEPORT}, true},
};

struct attempt {
    const struct claim *claim;
    struct port_list ports;
};

static void try_to_bind(const void *context) {
    const struct attempt *attempt = context;
    const int *options = attempt->claim->options;
    node_enter(drill_shared()->cluster, 1);
    process_become(USER_BOB);
    for (size_t i = 0; i < attempt->ports.count; i++) {
        struct sockaddr_in address = port_of(1, attempt->ports.ports[i]);
        if (attempt->claim->any_address)
            address.sin_addr.s_addr = INADDR_ANY;
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        for (size_t j = 0; j < ARRAY_LEN(attempt->claim->options) && options[j]; j++)
            assert_int_equal(setsockopt(fd, SOL_SOCKET, options[j], &(int){1}, sizeof(int)), 0);
        assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), -1);
        assert_int_equal(errno, EADDRINUSE);
        close(fd);
    }
}

static void another_user_cannot_bind_a_source_port(void **state) {
    require_root();
    const struct cluster *cluster = drill_shared()->cluster;
    drill_assert_recovered(drill_shared());
    struct attempt attempt = {*state, census_take(cluster->nodes[1].pid).reserved};
    assert_int_equal(attempt.ports.count, 8);
    process_run_as(0, try_to_bind, &attempt);
}

int main(void) {
    int failures = RUN_DRILL_ROWS(strangers, a_connection_is_closed_unread);
    failures += RUN_DRILL_ROWS(claims, another_user_cannot_bind_a_source_port);
    return failures + drills_stop();
}
