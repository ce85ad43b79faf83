#include "daemon/net/lobby.h"

#include "daemon/net/sockets.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_GUESTS = 64 };

/* Only the main thread goes beyond `cookie`. */
static struct {
    _Atomic uint64_t cookie;
    int spare_fd;
    bool has_had_turn;
    uint64_t arrivals;
    struct connection guests[MAX_GUESTS];
} lobby;

void lobby_open(int listener) {
    lobby.spare_fd = spare_descriptor();
    lobby.cookie = socket_cookie(listener);
}

bool lobby_has_listener(int listener) {
    return lobby.cookie && socket_cookie(listener) == lobby.cookie;
}

/* libevent accepts until EAGAIN, so it gets that after each guest, or a flood would hold it. */
int lobby_accept(int listener, struct sockaddr *address, socklen_t *length, int flags) {
    int fd = lobby.has_had_turn ? -1 : (int)syscall(SYS_accept4, listener, address, length, flags);
    if (fd < 0 && !lobby.has_had_turn && (errno == EMFILE || errno == ENFILE))
        turn_away(listener, &lobby.spare_fd, NULL);
    lobby.has_had_turn = fd >= 0;
    if (fd < 0) {
        errno = EAGAIN;
        return -1;
    }
    struct connection *oldest = &lobby.guests[lobby.arrivals++ % MAX_GUESTS];
    if (oldest->cookie)
        connection_cut(*oldest);
    *oldest = (struct connection){fd, socket_cookie(fd)};
    return fd;
}
