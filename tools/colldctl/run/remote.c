#include "tools/colldctl/run/remote.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/fleet.h"
#include "tools/colldctl/run/login.h"
#include "tools/colldctl/run/order.h"

#include <string.h>
#include <sys/socket.h>

enum { START_PATIENCE_S = 90, STOP_PATIENCE_S = 15 };

typedef bool outpost_test(const struct outpost *outpost);

static bool is_silent(const struct outpost *outpost) {
    return outpost->present && !outpost->answered;
}

static bool lacks_daemon(const struct outpost *outpost) {
    return outpost->present && !outpost->address[0];
}

static bool has_daemon(const struct outpost *outpost) {
    return outpost->address[0];
}

static const struct outpost *find_outpost(const struct fleet *fleet, outpost_test *test) {
    for (int i = 0; i < fleet->count; i++)
        if (test(&fleet->outposts[i]))
            return &fleet->outposts[i];
    return NULL;
}

static bool is_well(const struct fleet *fleet) {
    return fleet->job.status == EXIT_SUCCESS && !fleet->job.interruption;
}

static bool await_answers(struct fleet *fleet) {
    uint64_t deadline_ns = now_ns() + START_PATIENCE_S * NS_PER_S;
    for (const struct outpost *late; is_well(fleet) && (late = find_outpost(fleet, is_silent));) {
        if (now_ns() < deadline_ns)
            fleet_take_turn(fleet, deadline_ns);
        else
            job_fail(&fleet->job,
                     cli_fail("%s did not answer within %d s", late->name, START_PATIENCE_S));
    }
    for (int i = 0; i < fleet->count; i++)
        fleet->outposts[i].answered = false;
    return is_well(fleet);
}

static bool log_in(struct fleet *fleet) {
    const struct job_options *options = fleet->job.options;
    for (int rank = 0; rank < options->ranks && is_well(fleet); rank++) {
        struct outpost *outpost = &fleet->outposts[options->node_of_rank[rank]];
        if (outpost->present)
            continue;
        outpost->pid = login_start(options->remote_shell, outpost->name, &outpost->channel);
        outpost->present = outpost->pid > 0;
        if (!outpost->present)
            job_fail(&fleet->job, EXIT_FAILURE);
    }
    return await_answers(fleet);
}

static bool give_orders(struct fleet *fleet) {
    for (int i = 0; i < fleet->count && is_well(fleet); i++)
        if (fleet->outposts[i].present &&
            order_send(&fleet->outposts[i].channel, fleet->job.options, i) != EXIT_SUCCESS)
            job_fail(&fleet->job, EXIT_FAILURE);
    return is_well(fleet);
}

static bool prepare(struct fleet *fleet, const char *key) {
    fleet_tell(fleet, MESSAGE_PREPARE, key, strlen(key));
    return await_answers(fleet);
}

/* The hosts' own daemons if all have one, else private ones on all. */
static bool find_daemons(struct fleet *fleet) {
    if (!daemons_must_be_private(&fleet->job.options->daemons)) {
        if (!prepare(fleet, ""))
            return false;
        const struct outpost *lacking = find_outpost(fleet, lacks_daemon);
        if (!lacking)
            return true;
        if (find_outpost(fleet, has_daemon))
            cli_fail("%s has no daemon with a key, so the job gets private daemons", lacking->name);
    }
    return prepare(fleet, daemons_make_key().text);
}

static void run_ranks(struct fleet *fleet) {
    const char *root = fleet->outposts[fleet->job.options->node_of_rank[0]].address;
    fleet->stage = FLEET_RUNNING;
    fleet_tell(fleet, MESSAGE_START, root, strlen(root));
    while (fleet->job.running > 0)
        fleet_take_turn(fleet, fleet->job.deadline_ns);
}

static bool is_clearing_up(const struct outpost *outpost) {
    return outpost->present && outpost->greeted;
}

/* Waits for the agents, so that nothing is left on any host once colldctl has exited. */
static void log_out(struct fleet *fleet) {
    fleet->stage = FLEET_LEAVING;
    fleet->wants_input = NULL;
    fleet->output_closed = true;
    fleet->held_output.bytes = 0;
    for (int i = 0; i < fleet->count; i++)
        shutdown(fleet->outposts[i].channel.out, SHUT_WR);
    uint64_t deadline_ns = now_ns() + STOP_PATIENCE_S * NS_PER_S;
    while (find_outpost(fleet, is_clearing_up) && now_ns() < deadline_ns)
        fleet_take_turn(fleet, deadline_ns);
    const struct outpost *late = find_outpost(fleet, is_clearing_up);
    if (late)
        job_fail(&fleet->job, cli_fail("%s has not confirmed that its ranks are gone", late->name));
}

int remote_run(const void *options) {
    struct fleet fleet;
    fleet_init(&fleet, options);
    supervisor_leave_foreground();
    if (log_in(&fleet) && give_orders(&fleet) && find_daemons(&fleet))
        run_ranks(&fleet);
    else if (fleet.job.interruption)
        job_fail(&fleet.job, 128 + fleet.job.interruption);
    log_out(&fleet);
    fleet_fini(&fleet);
    return fleet.job.status;
}
