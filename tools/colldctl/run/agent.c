#include "tools/colldctl/run/agent.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/order.h"
#include "tools/colldctl/run/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct agent {
    struct channel channel;
    struct order order;
    struct daemons daemons;
    struct ranks ranks;
    int input; /* Our ends of the ranks' pipes, or -1. */
    int output;
    struct message held_input; /* Until rank 0's pipe has room. */
};

static void close_pipe(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int prepare(struct agent *agent, const char *key) {
    int status = agent->order.program ? EXIT_SUCCESS : order_accept(&agent->order);
    if (status == EXIT_SUCCESS && key[0]) {
        struct daemon_options options = agent->order.daemons;
        options.nodes = 1;
        options.key = key;
        options.listen = "0.0.0.0:0";
        status = daemons_start(&agent->daemons, &options);
    }
    if (status != EXIT_SUCCESS)
        return status;
    struct error reply;
    bool answers = daemons_ask_address(&agent->daemons, 0, &reply) == COLLD_OK;
    if (!answers && key[0])
        return cli_fail("%s", reply.text);
    channel_send_text(&agent->channel, MESSAGE_READY, answers ? reply.text : "");
    return EXIT_SUCCESS;
}

static int start(struct agent *agent, const char *root) {
    const struct order *order = &agent->order;
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0)
        return cli_fail("cannot make a pipe (%s)", strerror(errno));
    agent->input = input[1];
    agent->output = output[0];
    setenv("COLLD_ROOT", root, true);
    int status = EXIT_SUCCESS;
    for (int i = 0; i < order->rank_count && status == EXIT_SUCCESS; i++)
        status = ranks_start(&agent->ranks, order->program, order->ranks[i],
                             daemons_socket(&agent->daemons, 0),
                             (struct start_options){input[0], output[1], false});
    close(input[0]);
    close(output[1]);
    supervisor_leave_foreground();
    if (order->ranks[0] == 0)
        channel_send_text(&agent->channel, MESSAGE_WANTS_INPUT, "");
    return status;
}

static int obey(struct agent *agent, const struct message *message) {
    switch (message->kind) {
    case MESSAGE_ORDER:
        order_add_part(&agent->order, message);
        break;
    case MESSAGE_PREPARE:
        return prepare(agent, message->text);
    case MESSAGE_START:
        return start(agent, message->text);
    case MESSAGE_INPUT:
        agent->held_input = *message;
        if (message->bytes == 0)
            close_pipe(&agent->input);
        break;
    case MESSAGE_SIGNAL:
        ranks_signal(&agent->ranks, message->signal);
        break;
    case MESSAGE_CLOSE_OUTPUT:
        close_pipe(&agent->output);
        break;
    default:
        break;
    }
    return EXIT_SUCCESS;
}

static void pass_input(struct agent *agent) {
    if (write(agent->input, agent->held_input.text, agent->held_input.bytes) > 0)
        channel_send_text(&agent->channel, MESSAGE_WANTS_INPUT, "");
    agent->held_input.bytes = 0;
}

/* Returns how many bytes there were. */
static int pass_output(struct agent *agent) {
    char data[MAX_MESSAGE_BYTES];
    ssize_t bytes = read(agent->output, data, sizeof data);
    if (bytes > 0)
        channel_send(&agent->channel, MESSAGE_OUTPUT, data, (size_t)bytes);
    else
        close_pipe(&agent->output);
    return (int)bytes;
}

/* All that a rank wrote goes ahead of the news of its end. */
static void report_exit(struct agent *agent, const struct event *event) {
    struct rank_exit exit = {ranks_note_exit(&agent->ranks, event->pid), event->wait_status};
    if (daemons_report_loss(&agent->daemons, event))
        channel_send_text(&agent->channel, MESSAGE_DAEMON_LOST, "");
    if (exit.rank < 0)
        return;
    int waiting = 0;
    ioctl(agent->output, FIONREAD, &waiting);
    while (waiting > 0 && agent->output >= 0)
        waiting -= pass_output(agent);
    channel_send(&agent->channel, MESSAGE_RANK_EXIT, &exit, sizeof exit);
}

static int take_turn(struct agent *agent) {
    enum { LAUNCHER, INPUT, OUTPUT, WATCHED };
    struct pollfd watched[WATCHED + 1] = {
        [LAUNCHER] = {agent->channel.in, POLLIN, 0},
        [INPUT] = {agent->held_input.bytes > 0 ? agent->input : -1, POLLOUT, 0},
        [OUTPUT] = {agent->output, POLLIN, 0},
    };
    struct event event = supervisor_poll(now_ns() + SILENCE_S * NS_PER_S, watched, WATCHED);
    switch (event.kind) {
    case EVENT_DEADLINE:
        return cli_fail("the launcher has been silent for %d s; ending the ranks", SILENCE_S);
    case EVENT_ABANDONED:
        return EXIT_FAILURE;
    case EVENT_SIGNAL:
        return cli_fail("ending the ranks on signal %d", event.signal);
    case EVENT_EXIT:
        report_exit(agent, &event);
        return EXIT_SUCCESS;
    case EVENT_READY:
        break;
    }
    if (watched[INPUT].revents)
        pass_input(agent);
    if (watched[OUTPUT].revents)
        pass_output(agent);
    const struct message *message =
        watched[LAUNCHER].revents ? channel_receive(&agent->channel) : NULL;
    return message ? obey(agent, message) : EXIT_SUCCESS;
}

int agent_run(const void *unused) {
    (void)unused;
    struct agent agent = {
        /* A copy, so that closing it leaves no standard descriptor free. */
        .channel = {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), STDOUT_FILENO, .in_step = true},
        .input = -1,
        .output = -1,
    };
    channel_greet(&agent.channel);
    int status = EXIT_SUCCESS;
    while (status == EXIT_SUCCESS && agent.channel.in >= 0)
        status = take_turn(&agent);
    ranks_signal(&agent.ranks, SIGKILL);
    int stop_status = daemons_stop(&agent.daemons);
    order_fini(&agent.order);
    return status != EXIT_SUCCESS ? status : stop_status;
}
