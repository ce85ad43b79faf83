/* With _GNU_SOURCE, libc declares the wrapped functions with types that plain C cannot define. */
#undef _GNU_SOURCE
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "daemon/net/guard.h"

#include "daemon/base/alloc.h"
#include "daemon/net/lobby.h"
#include "daemon/net/sockets.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { PROOF_TIMEOUT_MS = 10000, ACCEPTS_PER_CALL = 64, MAX_BUSY_PORTS = 4096 };

struct admitted {
    uint64_t id;
    struct data_ports ports;
    struct connection *connections;
    size_t connection_count;
    LIST_ENTRY(admitted) link;
};

static struct {
    pthread_mutex_t lock;
    LIST_HEAD(, admitted) peers;
    struct data_ports own;
    uint32_t listener_count;
    uint32_t timeout_ms;
    int spare_fd;
    _Atomic uint64_t refusals;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int socket_option(int fd, int name) {
    int value = -1;
    socklen_t length = sizeof value;
    getsockopt(fd, SOL_SOCKET, name, &value, &length);
    return value;
}

static bool is_tcp(int fd) {
    int domain = socket_option(fd, SO_DOMAIN);
    return (domain == AF_INET || domain == AF_INET6) && socket_option(fd, SO_TYPE) == SOCK_STREAM;
}

/* SO_REUSEPORT shares a port only among the sockets of one user. */
static int bind_shared(int fd, uint16_t port) {
    int on = 1;
    struct sockaddr_in address =
        endpoint_socket_address((struct endpoint){guard.own.address, port});
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) != 0)
        return -1;
    return bind(fd, (struct sockaddr *)&address, sizeof address);
}

/* Bound first and shared after: sharing first could pick a port that another daemon of this user
 * holds. The socket stays open for as long as the process lives. */
static uint16_t reserve_port(void) {
    int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = endpoint_socket_address((struct endpoint){guard.own.address, 0});
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) != 0)
        return 0;
    return (uint16_t)endpoint_of_socket(fd).port;
}

colld_status guard_start(uint32_t data_address, uint32_t timeout_ms, struct error *error) {
    guard.timeout_ms = timeout_ms;
    guard.own.address = data_address;
    guard.spare_fd = spare_descriptor();
    for (size_t i = 0; i < SOURCE_PORTS; i++) {
        guard.own.sources[i] = reserve_port();
        if (guard.own.sources[i] == 0)
            return error_set(error, COLLD_ERR_RESOURCE, "cannot reserve a TCP port (%s)",
                             strerror(errno));
    }
    return COLLD_OK;
}

struct data_ports guard_own_ports(void) {
    return guard.own;
}

uint64_t guard_refusals(void) {
    return guard.refusals;
}

void guard_admit(uint64_t id, const struct data_ports *ports) {
    struct admitted *peer = must_allocate(1, sizeof *peer);
    *peer = (struct admitted){.id = id, .ports = *ports};
    pthread_mutex_lock(&guard.lock);
    LIST_INSERT_HEAD(&guard.peers, peer, link);
    pthread_mutex_unlock(&guard.lock);
}

void guard_revoke(uint64_t id) {
    pthread_mutex_lock(&guard.lock);
    for (struct admitted *peer = LIST_FIRST(&guard.peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        if (peer->id == id) {
            for (size_t i = 0; i < peer->connection_count; i++)
                connection_cut(peer->connections[i]);
            LIST_REMOVE(peer, link);
            free(peer->connections);
            free(peer);
        }
    }
    pthread_mutex_unlock(&guard.lock);
}

static bool has_port(const struct admitted *peer, struct endpoint endpoint, bool as_source) {
    const uint16_t *ports = as_source ? peer->ports.sources : peer->ports.listeners;
    for (size_t i = 0; i < (as_source ? SOURCE_PORTS : MAX_LANES); i++)
        if (ports[i] == endpoint.port)
            return peer->ports.address == endpoint.address && endpoint.port != 0;
    return false;
}

/* Whether `fd` may be connected to `address`. If so, it is cut when that daemon is revoked. */
static bool admit_connection(int fd, const struct sockaddr_in *address, bool as_source) {
    if (address->sin_family != AF_INET)
        return false;
    pthread_mutex_lock(&guard.lock);
    struct admitted *peer = LIST_FIRST(&guard.peers);
    while (peer && !has_port(peer, endpoint_of(address), as_source))
        peer = LIST_NEXT(peer, link);
    if (peer) {
        peer->connections = must(
            reallocarray(peer->connections, peer->connection_count + 1, sizeof *peer->connections));
        peer->connections[peer->connection_count++] = (struct connection){fd, socket_cookie(fd)};
        setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &guard.timeout_ms, sizeof guard.timeout_ms);
    }
    pthread_mutex_unlock(&guard.lock);
    return peer != NULL;
}

EXPORTED int accept4(int listener, struct sockaddr *address, socklen_t *length, int flags);

/* This runs on UCX's own thread, which closes its listener for good on any error but EAGAIN. */
int accept4(int listener, struct sockaddr *address, socklen_t *length, int flags) {
    if (!is_tcp(listener))
        return (int)syscall(SYS_accept4, listener, address, length, flags);
    if (lobby_has_listener(listener))
        return lobby_accept(listener, address, length, flags);

    for (int attempt = 0; attempt < ACCEPTS_PER_CALL; attempt++) {
        struct sockaddr_in from = {0};
        socklen_t from_length = sizeof from;
        int fd = (int)syscall(SYS_accept4, listener, &from, &from_length, flags | SOCK_CLOEXEC);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE))
            turn_away(listener, &guard.spare_fd, NULL);
        if (fd < 0)
            break;
        if (admit_connection(fd, &from, true)) {
            if (address) {
                memcpy(address, &from, MIN(*length, sizeof from));
                *length = sizeof from;
            }
            return fd;
        }
        guard.refusals++;
        close(fd);
    }
    errno = EAGAIN;
    return -1;
}

EXPORTED int accept(int fd, struct sockaddr *addr, socklen_t *addr_len) {
    return accept4(fd, addr, addr_len, 0);
}

/* Two connections to one destination need different source ports, and a socket that has picked a
 * busy one cannot be bound again. So each destination takes the ports in turn. */
static uint16_t next_source_port(const struct sockaddr_in *to) {
    static _Atomic uint8_t turns[1024];
    struct endpoint endpoint = endpoint_of(to);
    size_t bucket = hash_step(endpoint.address, endpoint.port) % ARRAY_LEN(turns);
    return guard.own.sources[turns[bucket]++ % SOURCE_PORTS];
}

EXPORTED int connect(int fd, const struct sockaddr *addr, socklen_t len) {
    if (is_tcp(fd)) {
        const struct sockaddr_in *to = (const struct sockaddr_in *)addr;
        if (len < sizeof *to || !admit_connection(fd, to, false)) {
            errno = ECONNREFUSED;
            return -1;
        }
        socket_stop_pacing(fd);
        /* UCX calls again to finish a connection that is under way. */
        if (endpoint_of_socket(fd).port == 0 && bind_shared(fd, next_source_port(to)) != 0)
            return -1;
    }
    return (int)syscall(SYS_connect, fd, addr, len);
}

/* For the ports of --data-ports. UCX does not ask to reuse one, so the last daemon's connections
 * would hold it for a minute; and while all are busy, it tries them at random for ever. */
EXPORTED int bind(int fd, const struct sockaddr *addr, socklen_t len) {
    static _Atomic unsigned busy_ports;
    int on = 1;
    bool is_chosen = is_tcp(fd) && len >= sizeof(struct sockaddr_in) &&
                     ((const struct sockaddr_in *)addr)->sin_port != 0;
    if (is_chosen && socket_option(fd, SO_REUSEPORT) == 0)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    int result = (int)syscall(SYS_bind, fd, addr, len);
    if (result != 0 && is_chosen && ++busy_ports > MAX_BUSY_PORTS)
        errno = EADDRNOTAVAIL;
    return result;
}

EXPORTED int listen(int fd, int n) {
    if (is_tcp(fd)) {
        struct endpoint bound = endpoint_of_socket(fd);
        if (socket_option(fd, SO_DOMAIN) != AF_INET || bound.address != guard.own.address ||
            guard.listener_count == MAX_LANES) {
            errno = EACCES;
            return -1;
        }
        socket_stop_pacing(fd);
        if (syscall(SYS_listen, fd, n) != 0)
            return -1;
        guard.own.listeners[guard.listener_count++] = (uint16_t)endpoint_of_socket(fd).port;
        return 0;
    }
    return (int)syscall(SYS_listen, fd, n);
}

static bool refuses_strangers(uint16_t port) {
    uint64_t before = guard.refusals;
    struct pollfd stranger = {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN, 0};
    if (stranger.fd < 0)
        return false;
    bool closed = unguarded_connect(stranger.fd, (struct endpoint){guard.own.address, port}) == 0 &&
                  poll(&stranger, 1, PROOF_TIMEOUT_MS) == 1;
    close(stranger.fd);
    return closed && guard.refusals > before;
}

colld_status guard_prove(uint32_t listeners, struct error *error) {
    bool guarded = guard.listener_count == listeners;
    for (uint32_t i = 0; guarded && i < listeners; i++)
        guarded = refuses_strangers(guard.own.listeners[i]);
    guard.refusals = 0;
    if (!guarded)
        return error_set(error, COLLD_ERR_REFUSED,
                         "cannot prove that UCX's TCP port is guarded; UCX must be a shared "
                         "library, and the loopback interface must be up");
    return COLLD_OK;
}
