#include "daemon/unread.h"

#include "daemon/base/alloc.h"
#include "daemon/base/discard.h"
#include "daemon/quota.h"
#include "daemon/service.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/socket.h>

enum { MAX_USER_UNREAD = 4096, SWEEP_US = 200 * 1000 };

struct parcel {
    int socket;
    uid_t uid;
    LIST_ENTRY(parcel) among_all;
};

static LIST_HEAD(, parcel) parcels;
static struct event *sweep; /* While there are any. */

bool unread_is_on(int socket) {
    int bytes;
    return ioctl(socket, SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

static void close_parcels(bool also_unread) {
    for (struct parcel *parcel = LIST_FIRST(&parcels), *next; parcel; parcel = next) {
        next = LIST_NEXT(parcel, among_all);
        if (!also_unread && unread_is_on(parcel->socket))
            continue;
        discard_socket(parcel->socket);
        quota_of(parcel->uid)->unread--;
        LIST_REMOVE(parcel, among_all);
        free(parcel);
    }
    if (sweep && LIST_EMPTY(&parcels)) {
        event_free(sweep);
        sweep = NULL;
    }
}

static void on_sweep(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    close_parcels(false);
}

void unread_close_later(int socket, uid_t uid) {
    if (!unread_is_on(socket)) {
        discard_socket(socket);
        return;
    }
    shutdown(socket, SHUT_RDWR);
    struct parcel *parcel = must_allocate(1, sizeof *parcel);
    *parcel = (struct parcel){.socket = socket, .uid = uid};
    LIST_INSERT_HEAD(&parcels, parcel, among_all);
    quota_of(uid)->unread++;
    if (!sweep) {
        sweep = must(event_new(service.base, -1, EV_PERSIST, on_sweep, NULL));
        event_add(sweep, &(struct timeval){.tv_usec = SWEEP_US});
    }
}

bool unread_admits(uid_t uid, struct error *why) {
    if (quota_of(uid)->unread < MAX_USER_UNREAD)
        return true;
    error_set(why, COLLD_ERR_RESOURCE,
              "a user can leave the replies of the daemon on %s unread on %d sockets; end the "
              "processes that hold them",
              service.card.node.host, MAX_USER_UNREAD);
    return false;
}

void unread_clear(void) {
    close_parcels(true);
}
