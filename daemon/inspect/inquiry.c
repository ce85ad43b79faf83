#include "daemon/inspect/inquiry.h"

#include "daemon/base/alloc.h"
#include "daemon/base/index.h"
#include "daemon/inspect/abort.h"
#include "daemon/inspect/clock.h"
#include "daemon/inspect/cluster.h"
#include "daemon/inspect/effort.h"
#include "daemon/inspect/question.h"
#include "daemon/inspect/trace.h"
#include "daemon/inspect/why.h"
#include "daemon/service.h"
#include "daemon/status.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_UNDER_WAY = 4, READER_PATIENCE_S = 10 };

/* It lasts while its user has an inquiry. */
struct desk {
    uint64_t uid;
    uint32_t asker;
    TAILQ_HEAD(, inquiry) queue;
    TAILQ_HEAD(, inquiry) under_way;
    unsigned under_way_count;
    struct event *turn;
};

static struct index desks;

json_t *json_printable(const char *text) {
    char copy[2 * ERROR_TEXT_BYTES];
    snprintf(copy, sizeof copy, "%s", text);
    text_make_printable(copy, sizeof copy);
    return json_string(copy);
}

/* Always by a timer, so that the rest of the loop has its turn between two inquiries. */
static void call_next_or_close(struct desk *desk) {
    if (TAILQ_EMPTY(&desk->queue) && desk->under_way_count == 0) {
        index_remove(&desks, &desk->uid);
        event_free(desk->turn);
        free(desk);
        return;
    }
    struct timeval delay = timeval_of_ns(effort_delay_ns(desk->asker));
    if (TAILQ_EMPTY(&desk->queue) || desk->under_way_count == MAX_UNDER_WAY)
        event_del(desk->turn);
    else if (!evtimer_pending(desk->turn, NULL))
        evtimer_add(desk->turn, &delay);
}

static void finish(struct inquiry *inquiry) {
    struct desk *desk = index_find(&desks, inquiry->uid);
    if (inquiry->writable) {
        int fd = event_get_fd(inquiry->writable);
        event_free(inquiry->writable);
        close(fd);
    }
    TAILQ_REMOVE(&desk->under_way, inquiry, at_desk);
    desk->under_way_count--;
    json_decref(inquiry->report);
    evbuffer_free(inquiry->data);
    free(inquiry);
    call_next_or_close(desk);
}

static void write_some(struct inquiry *inquiry) {
    bool is_read =
        evbuffer_write(inquiry->data, event_get_fd(inquiry->writable)) >= 0 || errno == EAGAIN;
    if (!is_read || evbuffer_get_length(inquiry->data) == 0)
        finish(inquiry);
}

static void on_writable(evutil_socket_t fd, short what, void *argument) {
    (void)fd;
    struct inquiry *inquiry = argument;
    uint32_t asker = inquiry->asker;
    uint64_t began_ns = effort_begin();
    if (what & EV_WRITE)
        write_some(inquiry);
    else
        finish(inquiry);
    effort_end(asker, began_ns);
}

/* A file would stay in the daemon's memory for as long as the user kept it. Returns the user's end
 * of a stream, or -1. */
static int open_stream(struct inquiry *inquiry) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(&inquiry->failure, COLLD_ERR_RESOURCE, "the daemon cannot report (%s)",
                  strerror(errno));
        return -1;
    }
    shutdown(ends[0], SHUT_RD); /* So that no descriptor comes back: see discard.h. */
    evutil_make_socket_nonblocking(ends[0]);
    char *text = must(json_dumps(inquiry->report, JSON_COMPACT));
    evbuffer_prepend(inquiry->data, text, strlen(text) + (evbuffer_get_length(inquiry->data) > 0));
    free(text);
    inquiry->writable =
        must(event_new(service.base, ends[0], EV_WRITE | EV_PERSIST, on_writable, inquiry));
    event_add(inquiry->writable, &(struct timeval){.tv_sec = READER_PATIENCE_S});
    return ends[1];
}

void inquiry_hold(struct inquiry *inquiry) {
    inquiry->holds++;
}

void inquiry_release(struct inquiry *inquiry) {
    if (--inquiry->holds > 0)
        return;
    struct client *client = client_find(inquiry->client);
    int stream = client && inquiry->failure.status == COLLD_OK ? open_stream(inquiry) : -1;
    struct attach_files files = {stream >= 0, {stream}};
    struct error result = inquiry->failure;
    if (stream >= 0)
        write_some(inquiry);
    else
        finish(inquiry);
    if (client) {
        client->state = CLIENT_ATTACHED;
        client_reply(client, &result, &files);
    }
    attach_files_close(&files);
}

static void on_turn(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct desk *desk = argument;
    struct inquiry *inquiry = TAILQ_FIRST(&desk->queue);
    uint32_t asker = desk->asker;
    if (effort_delay_ns(asker) > 0) {
        call_next_or_close(desk);
        return;
    }
    uint64_t began_ns = effort_begin();
    TAILQ_REMOVE(&desk->queue, inquiry, at_desk);
    TAILQ_INSERT_TAIL(&desk->under_way, inquiry, at_desk);
    desk->under_way_count++;
    call_next_or_close(desk);
    client_find(inquiry->client)->queued = NULL;
    inquiry->report = json_object();
    inquiry->data = must(evbuffer_new());
    inquiry_hold(inquiry);
    inquiry->pursue(inquiry);
    inquiry_release(inquiry);
    effort_end(asker, began_ns);
}

static struct desk *desk_for(const struct inquiry *inquiry) {
    struct desk *desk = index_find(&desks, inquiry->uid);
    if (desk)
        return desk;
    desk = must_allocate(1, sizeof *desk);
    desk->uid = inquiry->uid;
    desk->asker = inquiry->asker;
    desk->turn = must(evtimer_new(service.base, on_turn, desk));
    TAILQ_INIT(&desk->queue);
    TAILQ_INIT(&desk->under_way);
    index_add(&desks, &desk->uid);
    return desk;
}

bool inquiry_submit(struct client *client, const struct attach_request *request) {
    static void (*const pursuits[])(struct inquiry *) = {
        [ATTACH_STATUS] = status_pursue, [ATTACH_CLUSTER] = cluster_pursue,
        [ATTACH_WHY] = why_pursue,       [ATTACH_TOP] = top_pursue,
        [ATTACH_TRACE] = trace_pursue,   [ATTACH_ABORT] = abort_pursue};
    if (request->kind >= ARRAY_LEN(pursuits) || !pursuits[request->kind])
        return false;
    struct inquiry *inquiry = must_allocate(1, sizeof *inquiry);
    inquiry->uid = client->uid;
    inquiry->asker = service_is_administrator(client->uid) ? ADMINISTRATOR : client->uid;
    inquiry->client = client->id;
    inquiry->pursue = pursuits[request->kind];
    inquiry->wish = request->inquiry;
    inquiry->wish.job[sizeof inquiry->wish.job - 1] = '\0';
    text_make_printable(inquiry->wish.reason, sizeof inquiry->wish.reason);
    inquiry->patience_ns = MIN(inquiry->wish.patience_ms, (uint32_t)MAX_PATIENCE_MS) * NS_PER_MS;

    struct desk *desk = desk_for(inquiry);
    TAILQ_INSERT_TAIL(&desk->queue, inquiry, at_desk);
    client->state = CLIENT_INQUIRING;
    client->queued = inquiry;
    call_next_or_close(desk);
    return true;
}

void inquiry_withdraw(const struct client *client) {
    if (!client->queued)
        return;
    struct desk *desk = index_find(&desks, client->uid);
    TAILQ_REMOVE(&desk->queue, client->queued, at_desk);
    free(client->queued);
    call_next_or_close(desk);
}

void inquiries_clear(void) {
    for (const struct desk *desk; (desk = index_any(&desks));)
        finish(TAILQ_FIRST(&desk->under_way));
}
