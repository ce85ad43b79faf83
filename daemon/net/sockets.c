#include "daemon/net/sockets.h"

#include "daemon/base/log.h"
#include "proto/memfd.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

struct endpoint endpoint_of(const struct sockaddr_in *address) {
    return (struct endpoint){address->sin_addr.s_addr, ntohs(address->sin_port)};
}

struct endpoint endpoint_of_socket(int fd) {
    struct sockaddr_in address = {0};
    socklen_t length = sizeof address;
    getsockname(fd, (struct sockaddr *)&address, &length);
    return endpoint_of(&address);
}

int unguarded_accept(int listener, struct endpoint *from) {
    struct sockaddr_in address = {0};
    socklen_t length = sizeof address;
    int fd = (int)syscall(SYS_accept4, listener, &address, &length, SOCK_CLOEXEC | SOCK_NONBLOCK);
    *from = endpoint_of(&address);
    return fd;
}

int unguarded_connect(int fd, struct endpoint to) {
    struct sockaddr_in address = endpoint_socket_address(to);
    return (int)syscall(SYS_connect, fd, &address, sizeof address);
}

int unguarded_listen(struct endpoint endpoint) {
    int on = 1;
    struct sockaddr_in address = endpoint_socket_address(endpoint);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                   bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                   syscall(SYS_listen, fd, SOMAXCONN) == 0))
        return fd;
    return close_keeping_errno(fd);
}

int spare_descriptor(void) {
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

bool has_descriptors_for_connections(void) {
    int spares[16];
    size_t count = 0;
    while (count < ARRAY_LEN(spares) && (spares[count] = spare_descriptor()) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        close(spares[i]);
    return count == ARRAY_LEN(spares);
}

void turn_away(int listener, int *spare_fd, void (*apologize)(int fd)) {
    struct endpoint from;
    close(*spare_fd);
    int fd = unguarded_accept(listener, &from);
    if (fd >= 0) {
        log_warning("out of file descriptors; raise the daemon's limit");
        if (apologize)
            apologize(fd);
        else
            close(fd);
    }
    *spare_fd = spare_descriptor();
}

uint64_t socket_cookie(int fd) {
    uint64_t cookie = 0;
    socklen_t length = sizeof cookie;
    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &length);
    return cookie;
}

/* The copy cannot turn into another socket between the check and the use. */
void connection_cut(struct connection connection) {
    int fd = fcntl(connection.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return;
    if (socket_cookie(fd) == connection.cookie) {
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
        shutdown(fd, SHUT_RDWR);
    }
    close(fd);
}

void socket_stop_pacing(int fd) {
    static const char plain[] = "reno"; /* The only one that the kernel allows every user. */
    char name[16] = "";
    getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, &(socklen_t){sizeof name - 1});
    if (strncmp(name, "bbr", strlen("bbr")) == 0)
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, plain, sizeof plain - 1);
}
