#include "daemon/net/acceptor.h"

#include "daemon/base/alloc.h"
#include "daemon/base/discard.h"
#include "daemon/net/sockets.h"

#include <errno.h>
#include <unistd.h>

struct acceptor {
    struct event *readable;
    void (*accepted)(int fd, struct endpoint from);
    void (*apologize)(int fd);
    int spare_fd;
};

static void on_readable(evutil_socket_t listener, short what, void *argument) {
    (void)what;
    struct acceptor *acceptor = argument;
    struct endpoint from;
    if (acceptor->spare_fd < 0) /* The last socket that was turned away had not yet closed. */
        acceptor->spare_fd = spare_descriptor();
    int fd = unguarded_accept(listener, &from);
    if (fd >= 0)
        acceptor->accepted(fd, from);
    else if (errno == EMFILE || errno == ENFILE)
        turn_away(listener, &acceptor->spare_fd, acceptor->apologize);
}

struct acceptor *acceptor_create(struct event_base *base, int fd,
                                 void (*accepted)(int fd, struct endpoint from),
                                 void (*apologize)(int fd)) {
    struct acceptor *acceptor = must_allocate(1, sizeof *acceptor);
    acceptor->accepted = accepted;
    acceptor->apologize = apologize;
    acceptor->spare_fd = spare_descriptor();
    acceptor->readable = must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, acceptor));
    event_add(acceptor->readable, NULL);
    return acceptor;
}

void acceptor_destroy(struct acceptor *acceptor) {
    if (!acceptor)
        return;
    int fd = event_get_fd(acceptor->readable);
    event_free(acceptor->readable);
    discard_socket(fd);
    close(acceptor->spare_fd);
    free(acceptor);
}
