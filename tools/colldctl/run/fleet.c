#include "tools/colldctl/run/fleet.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What is watched after the outposts. */
enum { WATCH_INPUT, WATCH_OUTPUT, WATCH_STREAMS };

void fleet_tell(const struct fleet *fleet, enum message_kind kind, const void *data, size_t bytes) {
    for (int i = 0; i < fleet->count; i++)
        channel_send(&fleet->outposts[i].channel, kind, data, bytes);
}

static void signal_ranks(void *fleet, int signal) {
    fleet_tell(fleet, MESSAGE_SIGNAL, &signal, sizeof signal);
}

void fleet_init(struct fleet *fleet, const struct job_options *options) {
    int count = options->hosts.count;
    *fleet = (struct fleet){
        .job = job_begin(options, signal_ranks, fleet),
        .outposts = must_allocate(count, sizeof *fleet->outposts),
        .count = count,
        .ended = must_allocate(options->ranks, sizeof *fleet->ended),
        .watched = must_allocate(count + WATCH_STREAMS + 1, sizeof *fleet->watched),
    };
    for (int i = 0; i < count; i++) {
        fleet->outposts[i].name = options->hosts.hosts[i].name;
        fleet->outposts[i].channel.in = fleet->outposts[i].channel.out = -1;
    }
}

void fleet_fini(struct fleet *fleet) {
    free(fleet->outposts);
    free(fleet->ended);
    free(fleet->watched);
}

static void end_rank(struct fleet *fleet, struct rank_exit exit) {
    if (exit.rank >= 0 && exit.rank < fleet->job.options->ranks && !fleet->ended[exit.rank]) {
        fleet->ended[exit.rank] = true;
        job_note_exit(&fleet->job, exit.rank, exit.wait_status);
    }
}

/* An agent explains its own failures, so only those of ssh need words here. */
static void report_departure(struct fleet *fleet, const struct outpost *outpost) {
    int status = exit_status_of(outpost->wait_status);
    bool explained = outpost->greeted && status > 0 && status < 128;
    if (!outpost->greeted)
        cli_fail("cannot start on %s: the remote shell %s; it must log in without a password, and "
                 "colld must be installed there in the same place as here",
                 outpost->name, exit_describe(outpost->wait_status).text);
    else if (!explained)
        cli_fail("lost %s: the remote shell %s", outpost->name,
                 exit_describe(outpost->wait_status).text);
    if (explained || fleet->stage != FLEET_RUNNING || !fleet->job.options->keep_going)
        job_fail(&fleet->job, explained ? status : EXIT_FAILURE);
}

static void check_presence(struct fleet *fleet, struct outpost *outpost) {
    if (outpost->pid > 0 || outpost->channel.in >= 0)
        return;
    outpost->present = false;
    if (fleet->stage != FLEET_LEAVING || (outpost->greeted && outpost->wait_status != 0))
        report_departure(fleet, outpost);
    const struct job_options *options = fleet->job.options;
    for (int rank = 0; rank < options->ranks && fleet->stage == FLEET_RUNNING; rank++)
        if (&fleet->outposts[options->node_of_rank[rank]] == outpost)
            end_rank(fleet, (struct rank_exit){rank, W_EXITCODE(0, SIGHUP)});
}

static void on_process_exit(struct fleet *fleet, const struct event *event) {
    for (struct outpost *one = fleet->outposts; one < fleet->outposts + fleet->count; one++) {
        if (one->pid == event->pid) {
            one->pid = 0;
            one->wait_status = event->wait_status;
            check_presence(fleet, one);
        }
    }
}

static void hear(struct fleet *fleet, struct outpost *outpost, const struct message *message) {
    switch (message->kind) {
    case MESSAGE_HELLO:
        outpost->greeted = outpost->answered = true;
        if (strcmp(message->text, COLLD_VERSION) != 0)
            job_fail(&fleet->job, cli_fail("%s has colld %s, but this host has " COLLD_VERSION,
                                           outpost->name, message->text));
        break;
    case MESSAGE_READY:
        outpost->answered = true;
        snprintf(outpost->address, sizeof outpost->address, "%.63s", message->text);
        break;
    case MESSAGE_OUTPUT:
        if (!fleet->output_closed)
            fleet->held_output = *message;
        break;
    case MESSAGE_WANTS_INPUT:
        /* The supervisor is in the background, from where a terminal cannot be read. */
        if (isatty(STDIN_FILENO))
            channel_send_text(&outpost->channel, MESSAGE_INPUT, "");
        else
            fleet->wants_input = outpost;
        break;
    case MESSAGE_RANK_EXIT:
        end_rank(fleet, message->exit);
        break;
    default:
        job_fail(&fleet->job, EXIT_FAILURE);
    }
}

static void pass_input(struct fleet *fleet) {
    char data[MAX_MESSAGE_BYTES];
    ssize_t bytes = read(STDIN_FILENO, data, sizeof data);
    if (bytes < 0 && errno != EBADF) /* As under nohup. */
        job_fail(&fleet->job, cli_fail("cannot read the input (%s)", strerror(errno)));
    channel_send(&fleet->wants_input->channel, MESSAGE_INPUT, data, (size_t)MAX(bytes, 0));
    fleet->wants_input = NULL;
}

/* If the reader has gone, the ranks find their own pipes broken. */
static void pass_output(struct fleet *fleet) {
    struct message *held = &fleet->held_output;
    ssize_t written = write(STDOUT_FILENO, held->text, held->bytes);
    if (written < 0 && errno != EAGAIN) {
        if (errno != EPIPE)
            job_fail(&fleet->job, cli_fail("cannot write the output (%s)", strerror(errno)));
        fleet_tell(fleet, MESSAGE_CLOSE_OUTPUT, NULL, 0);
        fleet->output_closed = true;
        held->bytes = 0;
    } else if (written > 0) {
        held->bytes -= (uint16_t)written;
        memmove(held->text, held->text + written, held->bytes);
    }
}

static void on_ready(struct fleet *fleet) {
    const struct pollfd *streams = fleet->watched + fleet->count;
    if (streams[WATCH_INPUT].revents)
        pass_input(fleet);
    if (streams[WATCH_OUTPUT].revents)
        pass_output(fleet);
    for (int i = 0; i < fleet->count && fleet->held_output.bytes == 0; i++) {
        fleet->turn = (fleet->turn + 1) % fleet->count;
        struct outpost *outpost = &fleet->outposts[fleet->turn];
        if (!fleet->watched[fleet->turn].revents)
            continue;
        const struct message *message = channel_receive(&outpost->channel);
        if (message)
            hear(fleet, outpost, message);
        else
            check_presence(fleet, outpost);
    }
}

/* An agent that is stuck in sending output reads nothing, and must not block the launcher too. */
static void send_pulses(struct fleet *fleet) {
    for (int i = 0; i < fleet->count; i++) {
        const struct channel *channel = &fleet->outposts[i].channel;
        if (poll(&(struct pollfd){channel->out, POLLOUT, 0}, 1, 0) > 0)
            channel_send_text(channel, MESSAGE_PULSE, "");
    }
    fleet->next_pulse_ns = now_ns() + PULSE_S * NS_PER_S;
}

void fleet_take_turn(struct fleet *fleet, uint64_t deadline_ns) {
    if (now_ns() >= fleet->next_pulse_ns)
        send_pulses(fleet);
    bool holds = fleet->held_output.bytes > 0;
    for (int i = 0; i < fleet->count; i++)
        fleet->watched[i] = (struct pollfd){holds ? -1 : fleet->outposts[i].channel.in, POLLIN, 0};
    struct pollfd *streams = fleet->watched + fleet->count;
    streams[WATCH_INPUT] = (struct pollfd){fleet->wants_input ? STDIN_FILENO : -1, POLLIN, 0};
    streams[WATCH_OUTPUT] = (struct pollfd){holds ? STDOUT_FILENO : -1, POLLOUT, 0};

    struct event event = supervisor_poll(MIN(deadline_ns, fleet->next_pulse_ns), fleet->watched,
                                         fleet->count + WATCH_STREAMS);
    event.from_terminal = false; /* The terminal reaches no rank. */
    if (event.kind == EVENT_READY)
        on_ready(fleet);
    else if (event.kind == EVENT_EXIT)
        on_process_exit(fleet, &event);
    else if (event.kind != EVENT_DEADLINE || fleet->stage == FLEET_RUNNING)
        job_note_event(&fleet->job, &event);
}
