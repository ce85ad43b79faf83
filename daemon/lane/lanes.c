#include "daemon/lane/lanes.h"

#include "daemon/base/alloc.h"
#include "daemon/lane/courier.h"
#include "daemon/lane/lane_group.h"
#include "daemon/lane/lane_job.h"
#include "daemon/lane/mail.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct {
    struct lane *lane;
    int command_fd;
} lanes[MAX_LANES];
static uint32_t lane_count;

static void begin_command(uint32_t index, struct command *command) {
    sem_init(&command->done, 0, 0);
    lanes[index].lane->command = command;
    eventfd_write(lanes[index].command_fd, 1);
}

static void await_command(struct command *command) {
    TEMP_FAILURE_RETRY(sem_wait(&command->done));
    sem_destroy(&command->done);
}

static void on_one(uint32_t index, void (*run)(struct lane *, void *), void *argument) {
    struct command command = {.run = run, .argument = argument};
    begin_command(index, &command);
    await_command(&command);
}

static void on_all(void (*run)(struct lane *, void *), void *argument) {
    struct command commands[MAX_LANES];
    uint32_t count = lane_count;
    for (uint32_t index = 0; index < count; index++) {
        commands[index] = (struct command){.run = run, .argument = argument};
        begin_command(index, &commands[index]);
    }
    for (uint32_t index = 0; index < count; index++)
        await_command(&commands[index]);
}

/* Signals are for the main thread. UCX's own thread inherits the mask from the first lane. */
static int start_thread(struct lane *lane) {
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int cause = pthread_create(&lane->thread, NULL, lane_main, lane);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause == 0)
        pthread_setname_np(lane->thread, "colld-lane");
    return cause;
}

static void free_lane(uint32_t index) {
    lane_fini(lanes[index].lane);
    free(lanes[index].lane);
    close(lanes[index].command_fd);
}

static colld_status add_lane(struct error *error) {
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int cause = errno;
    if (fd >= 0) {
        lanes[lane_count].command_fd = fd;
        lanes[lane_count].lane = must_allocate(1, sizeof(struct lane));
        lane_init(lanes[lane_count].lane, lane_count, fd);
        cause = start_thread(lanes[lane_count].lane);
        if (cause == 0) {
            lane_count++;
            return COLLD_OK;
        }
        free_lane(lane_count);
    }
    return error_set(error, COLLD_ERR_RESOURCE, "cannot start a worker (%s)", strerror(cause));
}

struct opening {
    const struct transport_settings *settings;
    struct card *card;
    struct error *error;
};

static void open_transport(struct lane *lane, void *argument) {
    struct opening *opening = argument;
    lane->connect_seconds = opening->settings->connect_seconds;
    lane_open_transport(lane, opening->card, opening->error);
}

colld_status lanes_start(struct event_base *base, const struct transport_settings *transport,
                         const struct lane_handlers *handlers, struct card *card,
                         struct error *error) {
    mail_start(base, handlers);
    if (transport)
        transport_configure(transport);
    error->status = COLLD_OK;
    while (lane_count < card->lane_count && add_lane(error) == COLLD_OK) {
        if (transport)
            on_one(lane_count - 1, open_transport, &(struct opening){transport, card, error});
        if (error->status != COLLD_OK)
            break;
    }
    if (error->status != COLLD_OK)
        lanes_stop();
    return error->status;
}

static void stop(struct lane *lane, void *unused) {
    (void)unused;
    lane->stopping = true;
}

void lanes_stop(void) {
    on_all(stop, NULL);
    for (; lane_count > 0; lane_count--) {
        pthread_join(lanes[lane_count - 1].lane->thread, NULL);
        free_lane(lane_count - 1);
    }
    mail_stop();
}

static void add_job(struct lane *lane, void *job) {
    lane_job_add(lane, job);
}

static void remove_job(struct lane *lane, void *job) {
    lane_job_remove(index_find(&lane->jobs, ((struct job_share *)job)->id));
}

static struct lane_job *job_of(struct lane *lane, const struct group_share *group) {
    return index_find(&lane->jobs, group->job->id);
}

static void add_group(struct lane *lane, void *group) {
    lane_group_add(job_of(lane, group), group);
}

static void remove_groups(struct lane *lane, void *argument) {
    for (struct group_share **group = argument; *group; group++)
        lane_group_remove(index_find(&job_of(lane, *group)->groups, (*group)->charter.head->id));
}

void lanes_add_job(struct job_share *job) {
    on_all(add_job, job);
}

void lanes_remove_job(struct job_share *job) {
    on_all(remove_job, job);
}

void lanes_add_group(struct group_share *group) {
    on_all(add_group, group);
}

void lanes_remove_groups(struct group_share **groups) {
    on_all(remove_groups, groups);
}

static void do_nothing(struct lane *lane, void *unused) {
    (void)lane, (void)unused;
}

void lanes_sync(void) {
    on_all(do_nothing, NULL);
}

static void meet_peer(struct lane *lane, void *card) {
    courier_meet_peer(lane, card);
}

static void drop_peer(struct lane *lane, void *id) {
    courier_drop_peer(lane, *(uint64_t *)id);
}

void lanes_meet_peer(const struct card *card) {
    on_all(meet_peer, (void *)card);
}

void lanes_drop_peer(uint64_t id) {
    on_all(drop_peer, &id);
}

struct traffic_query {
    uint64_t id;
    struct traffic by_lane[MAX_LANES];
};

static void read_traffic(struct lane *lane, void *argument) {
    struct traffic_query *query = argument;
    query->by_lane[lane->index] = query->id ? courier_traffic(lane, query->id) : lane->traffic;
}

struct traffic lanes_traffic(uint64_t id) {
    struct traffic_query query = {.id = id};
    struct traffic total = {0};
    on_all(read_traffic, &query);
    for (const struct traffic *each = query.by_lane; each < query.by_lane + lane_count; each++) {
        total.bytes_sent += each->bytes_sent;
        total.bytes_received += each->bytes_received;
        total.messages_sent += each->messages_sent;
        total.messages_received += each->messages_received;
    }
    return total;
}
