#include "daemon/net/acceptor.h"

#include "daemon/base/alloc.h"
#include "daemon/net/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct acceptor {
    struct event *readable;
    void (*accepted)(int fd, struct endpoint from);
    int spare_fd;
};

/* With no descriptor left, the caller would hang and the loop would spin. The spare one lets the
 * daemon hang up instead. */
static void turn_away(struct acceptor *acceptor, int listener) {
    struct endpoint from;
    log_warning("out of file descriptors; raise the daemon's limit");
    close(acceptor->spare_fd);
    int fd = unguarded_accept(listener, &from);
    if (fd >= 0)
        close(fd);
    acceptor->spare_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void on_readable(evutil_socket_t listener, short what, void *argument) {
    (void)what;
    struct acceptor *acceptor = argument;
    struct endpoint from;
    int fd = unguarded_accept(listener, &from);
    if (fd >= 0)
        acceptor->accepted(fd, from);
    else if (errno == EMFILE || errno == ENFILE)
        turn_away(acceptor, listener);
}

struct acceptor *acceptor_create(struct event_base *base, int fd,
                                 void (*accepted)(int fd, struct endpoint from)) {
    struct acceptor *acceptor = must_allocate(1, sizeof *acceptor);
    acceptor->accepted = accepted;
    acceptor->spare_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    acceptor->readable = must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, acceptor));
    event_add(acceptor->readable, NULL);
    return acceptor;
}

void acceptor_destroy(struct acceptor *acceptor) {
    if (!acceptor)
        return;
    int fd = event_get_fd(acceptor->readable);
    event_free(acceptor->readable);
    close(fd);
    close(acceptor->spare_fd);
    free(acceptor);
}
