/* A lane's loop: it polls while there is work or may soon be, and otherwise sleeps in libevent. */
#include "daemon/lane/lane.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/exchange.h"
#include "daemon/lane/lane_group.h"
#include "daemon/lane/lane_job.h"
#include "daemon/lane/relay.h"
#include "proto/patience.h"

#include <sys/eventfd.h>

/* How long a lane that is awake leaves other jobs' summonses unread. It looks sooner while it
 * waits for the network, when that costs nothing. */
#define EVENT_INTERVAL_NS (50 * NS_PER_US)
/* A yield that lasts this long has met a process that computes, and that is taken to go on. */
#define LONG_YIELD_NS (500 * NS_PER_US)
#define CONTEST_NS (10 * NS_PER_MS)

#define HURRY_NS (2 * NS_PER_MS)
#define LONG_WORK_NS (30 * NS_PER_US)

enum { TICK_MS = 100, ROUNDS_PER_POLL = 4 };

static void run_command(struct lane *lane) {
    struct command *command = atomic_exchange(&lane->command, NULL);
    if (!command)
        return;
    command->run(lane, command->argument);
    sem_post(&command->done);
}

static void on_command(evutil_socket_t fd, short what, void *lane) {
    (void)what;
    eventfd_t ignored;
    eventfd_read(fd, &ignored);
    run_command(lane);
}

/* Waking is all that it is for. */
static void on_transport(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
}

/* Also bounds the wait if UCX loses a wake-up. */
static void on_tick(evutil_socket_t fd, short what, void *lane) {
    (void)fd, (void)what;
    exchanges_probe_slow(lane);
}

static void on_received(struct transport *transport, const void *header, size_t header_bytes,
                        const void *data, size_t bytes) {
    lane_job_receive((struct lane *)transport, header, header_bytes, data, bytes);
}

void lane_init(struct lane *lane, uint32_t index, int command_fd) {
    lane->index = index;
    lane->transport.received = on_received;
    lane->base = must(event_base_new());
    lane->command_event =
        must(event_new(lane->base, command_fd, EV_READ | EV_PERSIST, on_command, lane));
    lane->tick = must(evtimer_new(lane->base, on_tick, lane));
    event_add(lane->command_event, NULL);
    TAILQ_INIT(&lane->watched);
}

colld_status lane_open_transport(struct lane *lane, struct card *card, struct error *error) {
    if (transport_open(&lane->transport, card, lane->index, error) != COLLD_OK)
        return error->status;
    lane->transport_event =
        must(event_new(lane->base, lane->transport.fd, EV_READ, on_transport, NULL));
    return COLLD_OK;
}

void lane_fini(struct lane *lane) {
    event_free(lane->command_event);
    event_free(lane->tick);
    event_base_free(lane->base);
    plan_cache_clear(&lane->plans);
    for (size_t i = 0; i < ARRAY_LEN(lane->spare); i++)
        extents_fini(&lane->spare[i]);
}

/* While another job is making small calls, a job rests for twice as long as each long piece of its
 * work took. It gets about half the lane, since receiving its data takes as long again. */
static bool poll_in_turn(struct lane *lane, struct lane_group *group) {
    struct lane_job *job = group->job;
    if (lane->hurried_job == job->id || lane->now_ns - lane->hurried_ns > HURRY_NS)
        return lane_group_poll(group);
    uint64_t began = now_ns();
    if (began < job->resting_until_ns || !lane_group_poll(group))
        return false;
    uint64_t took = now_ns() - began;
    if (took > LONG_WORK_NS)
        job->resting_until_ns = began + 3 * took;
    return true;
}

static bool poll_groups(struct lane *lane) {
    bool worked = relays_poll(lane);
    struct lane_group *group;
    TAILQ_FOREACH (group, &lane->watched, among_watched)
        worked |= poll_in_turn(lane, group);
    return worked;
}

/* Returns false if a group turned out to have work. */
static bool unwatch_idle_groups(struct lane *lane) {
    for (struct lane_group *group = TAILQ_FIRST(&lane->watched), *next; group; group = next) {
        next = TAILQ_NEXT(group, among_watched);
        if (!group->worked)
            lane_group_unwatch(group);
        group->worked = false;
    }
    return TAILQ_EMPTY(&lane->watched);
}

static void run_events(struct lane *lane, int flags) {
    static const struct timeval tick = {.tv_usec = TICK_MS * 1000L};
    if (!LIST_EMPTY(&lane->exchanges) && !evtimer_pending(lane->tick, NULL))
        evtimer_add(lane->tick, &tick);
    event_base_loop(lane->base, flags);
}

/* UCX's descriptor is in the loop only during sleep, since each packet would pay to signal it. */
static void sleep_until_needed(struct lane *lane) {
    bool relays_are_idle = relays_unwatch_idle(lane);
    if (!unwatch_idle_groups(lane) || !relays_are_idle || !transport_arm(&lane->transport) ||
        !TAILQ_EMPTY(&lane->watched) || !LIST_EMPTY(&lane->relays))
        return;
    if (lane->transport_event)
        event_add(lane->transport_event, NULL);
    run_events(lane, EVLOOP_ONCE);
    if (lane->transport_event)
        event_del(lane->transport_event);
}

static void shut_down(struct lane *lane) {
    courier_drop_all_peers(lane);
    while (transport_poll(&lane->transport))
        continue;
    if (lane->transport_event)
        event_free(lane->transport_event);
    transport_close(&lane->transport);
}

/* A poll of UCX is a system call. With no exchange running, it can wait until the ranks that were
 * just served have had the core. */
static bool poll_all(struct lane *lane, const struct patience *patience) {
    if (lane->latest_job) /* Its ranks may have gone on to another group. */
        lane_job_heed_summonses(lane->latest_job);
    bool worked = false;
    for (int round = 0; round < ROUNDS_PER_POLL && poll_groups(lane); round++)
        worked = true;
    if (!LIST_EMPTY(&lane->exchanges) || patience->rounds > 0)
        worked |= transport_poll(&lane->transport);
    return worked;
}

/* A yield does not always give a rank the core: one that has computed for long is in debt to the
 * scheduler. So on a shared core the lane stays only for what the network still owes. */
static enum temper choose_temper(const struct lane *lane) {
    if (lane->latest_job && !lane->latest_job->share->crowded)
        return TEMPER_SPIN;
    return !LIST_EMPTY(&lane->exchanges) || relays_are_awaited(lane) ? TEMPER_SERVE : TEMPER_YIELD;
}

/* Polling for a long transfer would take half the core from a rank that computes meanwhile. Returns
 * false when it is better to sleep. */
static bool pause_politely(struct lane *lane, struct patience *patience) {
    bool transfers = lane->lone_exchanges == 0 && !LIST_EMPTY(&lane->exchanges);
    if (transfers && lane->now_ns < lane->contested_until_ns)
        return false;
    bool patient = patience_pause(patience, choose_temper(lane));
    if (transfers && now_ns() - lane->now_ns > LONG_YIELD_NS)
        lane->contested_until_ns = now_ns() + CONTEST_NS;
    return patient;
}

void *lane_main(void *argument) {
    struct lane *lane = argument;
    struct patience patience = {0};
    uint64_t events_ns = 0;
    while (!lane->stopping) {
        bool worked = poll_all(lane, &patience);
        uint64_t now = lane->now_ns = now_ns();
        if (worked)
            patience = (struct patience){0};

        bool awaits_reply = lane->lone_exchanges > 0;
        if (atomic_load_explicit(&lane->command, memory_order_relaxed)) {
            run_command(lane);
        } else if (now - events_ns > (awaits_reply ? EVENT_INTERVAL_NS : 4 * EVENT_INTERVAL_NS)) {
            events_ns = now;
            run_events(lane, EVLOOP_NONBLOCK);
            transport_poll(&lane->transport);
        } else if (!worked && !pause_politely(lane, &patience)) {
            sleep_until_needed(lane);
        }
    }
    shut_down(lane);
    return NULL;
}
