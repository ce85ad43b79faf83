#include "daemon/lane/greeting.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/mail.h"
#include "daemon/lane/message.h"

struct greeting {
    struct sending sending;
    struct event *deadline;
    uint64_t peer_id;
};

static void on_deadline(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    const struct greeting *greeting = argument;
    mail_peer_failed(greeting->peer_id, "no data connection came about");
}

/* A failure reaches the endpoint's own handler too. */
static void on_sent(struct sending *sending, ucs_status_t status) {
    (void)status;
    struct greeting *greeting = (struct greeting *)sending;
    event_free(greeting->deadline);
    free(greeting);
}

void greeting_send(struct lane *lane, ucp_ep_h endpoint, uint64_t peer_id) {
    static const struct header for_no_job;
    struct greeting *greeting = must_allocate(1, sizeof *greeting);
    greeting->sending.sent = on_sent;
    greeting->peer_id = peer_id;
    greeting->deadline = must(evtimer_new(lane->base, on_deadline, greeting));
    evtimer_add(greeting->deadline, &(struct timeval){.tv_sec = lane->connect_seconds});
    transport_send(endpoint, &for_no_job, sizeof for_no_job, NULL, 0, &greeting->sending);
}
