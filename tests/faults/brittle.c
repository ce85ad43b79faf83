/* For LD_PRELOAD in a daemon: breaks a data connection just before a chosen socket call. The file
 * that BRITTLE_COUNTDOWN names holds an int, the number of calls until then, or 0 for never.
 * While it is negative, whatever would ask for a connection is lost on the way. */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { SEND_BUFFER_BYTES = 32768 };

static atomic_int *countdown;

__attribute__((constructor)) static void map_countdown(void) {
    const char *path = getenv("BRITTLE_COUNTDOWN");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (countdown == MAP_FAILED)
        abort();
    close(fd);
}

static bool is_due(void) {
    int left = *countdown;
    while (left > 0 && !atomic_compare_exchange_weak(countdown, &left, left - 1))
        continue;
    return left == 1;
}

/* Control links use readv and writev, so any TCP socket here is UCX's. A small buffer makes it
 * send a chunk in several calls. */
static void meddle(int fd) {
    int protocol = 0;
    getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    if (protocol != IPPROTO_TCP)
        return;
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    if (is_due())
        shutdown(fd, SHUT_RDWR);
}

EXPORTED ssize_t send(int fd, const void *buf, size_t n, int flags) {
    meddle(fd);
    return *countdown < 0 ? (ssize_t)n : syscall(SYS_sendto, fd, buf, n, flags, NULL, 0);
}

EXPORTED ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    meddle(fd);
    return syscall(SYS_sendmsg, fd, message, flags);
}

EXPORTED ssize_t recv(int fd, void *buf, size_t n, int flags) {
    meddle(fd);
    return syscall(SYS_recvfrom, fd, buf, n, flags, NULL, NULL);
}
