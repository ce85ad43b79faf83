#include "daemon/supervision.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/clock.h"
#include "daemon/service.h"

#include <systemd/sd-daemon.h>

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
    struct timeval interval = timeval_of_ns(deadline_us / 4 * NS_PER_US);
    watchdog = must(event_new(service.base, -1, EV_PERSIST, on_watchdog, NULL));
    event_add(watchdog, &interval);
}

void supervision_stop(void) {
    sd_notify(false, "STOPPING=1");
    if (watchdog)
        event_free(watchdog);
}
