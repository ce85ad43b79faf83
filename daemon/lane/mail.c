#include "daemon/lane/mail.h"

#include "daemon/base/alloc.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

struct note {
    enum { NOTE_NEEDS_PEER, NOTE_PEER_FAILED, NOTE_GROUP_FAILED } kind;
    struct node_info node;
    uint64_t job;
    uint64_t group;
    uint64_t operation;
    struct error why;
    STAILQ_ENTRY(note) next;
};

static struct {
    pthread_mutex_t lock;
    STAILQ_HEAD(, note) notes;
    int fd;
    struct event *event;
    const struct lane_handlers *handlers;
} mail = {.lock = PTHREAD_MUTEX_INITIALIZER, .notes = STAILQ_HEAD_INITIALIZER(mail.notes)};

static void post(const struct note *note) {
    struct note *copy = must_allocate(1, sizeof *copy);
    *copy = *note;
    pthread_mutex_lock(&mail.lock);
    STAILQ_INSERT_TAIL(&mail.notes, copy, next);
    pthread_mutex_unlock(&mail.lock);
    eventfd_write(mail.fd, 1);
}

static struct note *take(void) {
    pthread_mutex_lock(&mail.lock);
    struct note *note = STAILQ_FIRST(&mail.notes);
    if (note)
        STAILQ_REMOVE_HEAD(&mail.notes, next);
    pthread_mutex_unlock(&mail.lock);
    return note;
}

static void on_mail(evutil_socket_t fd, short what, void *unused) {
    (void)what, (void)unused;
    eventfd_t ignored;
    eventfd_read(fd, &ignored);
    for (struct note *note; (note = take()); free(note)) {
        if (note->kind == NOTE_NEEDS_PEER)
            mail.handlers->needs_peer(&note->node);
        else if (note->kind == NOTE_PEER_FAILED)
            mail.handlers->peer_failed(note->node.id, note->why.text);
        else
            mail.handlers->group_failed(note->job, note->group, note->operation, &note->why);
    }
}

void mail_start(struct event_base *base, const struct lane_handlers *handlers) {
    mail.handlers = handlers;
    mail.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (mail.fd < 0)
        must(NULL);
    mail.event = must(event_new(base, mail.fd, EV_READ | EV_PERSIST, on_mail, NULL));
    event_add(mail.event, NULL);
}

void mail_stop(void) {
    for (struct note *note; (note = take());)
        free(note);
    event_free(mail.event);
    close(mail.fd);
}

void mail_needs_peer(const struct node_info *node) {
    post(&(struct note){NOTE_NEEDS_PEER, .node = *node});
}

void mail_peer_failed(uint64_t id, const char *cause) {
    struct note note = {NOTE_PEER_FAILED, .node.id = id};
    error_set(&note.why, COLLD_ERR_PEER_LOST, "UCX: %s", cause);
    post(&note);
}

void mail_group_failed(uint64_t job, uint64_t group, uint64_t operation, const struct error *why) {
    post(&(struct note){NOTE_GROUP_FAILED, .job = job, .group = group, .operation = operation,
                        .why = *why});
}
