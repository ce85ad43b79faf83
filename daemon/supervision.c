#include "daemon/supervision.h"

#include "daemon/base/alloc.h"
#include "daemon/service.h"

#include <systemd/sd-daemon.h>

enum { US_PER_S = 1000000 };

static struct event *watchdog;

static void on_watchdog(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    sd_notify(false, "WATCHDOG=1");
}

void supervision_start(const char *summary) {
    sd_notifyf(false, "READY=1\nSTATUS=%s", summary);
    uint64_t deadline_us;
    if (sd_watchdog_enabled(false, &deadline_us) <= 0)
        return;
    uint64_t interval_us = deadline_us / 4;
    watchdog = must(event_new(service.base, -1, EV_PERSIST, on_watchdog, NULL));
    event_add(watchdog, &(struct timeval){(time_t)(interval_us / US_PER_S),
                                          (suseconds_t)(interval_us % US_PER_S)});
}

void supervision_stop(void) {
    sd_notify(false, "STOPPING=1");
    if (watchdog)
        event_free(watchdog);
}
