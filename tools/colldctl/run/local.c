#include "tools/colldctl/run/local.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/job.h"
#include "tools/colldctl/run/ranks.h"
#include "tools/colldctl/run/stats.h"

#include <unistd.h>

struct local {
    struct job job;
    struct daemons daemons;
    struct ranks ranks;
};

static void signal_ranks(void *ranks, int signal) {
    ranks_signal(ranks, signal);
}

static int export_root(const struct local *local) {
    struct error root;
    if (daemons_ask_address(&local->daemons, local->job.options->node_of_rank[0], &root))
        return cli_fail("%s", root.text);
    setenv("COLLD_ROOT", root.text, true);
    return EXIT_SUCCESS;
}

static int start_ranks(struct local *local) {
    const struct job_options *options = local->job.options;
    int status = local->daemons.networked ? export_root(local) : EXIT_SUCCESS;
    for (int rank = 0; rank < options->ranks && status == EXIT_SUCCESS; rank++)
        status = ranks_start(&local->ranks, options->program, rank,
                             daemons_socket(&local->daemons, options->node_of_rank[rank]),
                             (struct start_options){STDIN_FILENO, STDOUT_FILENO, false});
    supervisor_leave_foreground();
    return status;
}

static void on_process_exit(struct local *local, const struct event *event) {
    int rank = ranks_note_exit(&local->ranks, event->pid);
    if (rank >= 0)
        job_note_exit(&local->job, rank, event->wait_status);
    else if (daemons_report_loss(&local->daemons, event))
        job_fail(&local->job, EXIT_FAILURE);
}

static int await_ranks(struct local *local) {
    while (local->job.running > 0) {
        struct event event = supervisor_wait(local->job.deadline_ns);
        if (event.kind == EVENT_EXIT)
            on_process_exit(local, &event);
        else
            job_note_event(&local->job, &event);
    }
    return local->job.status;
}

static int run_ranks(struct local *local) {
    bool wants_stats = local->job.options->stats;
    json_t *baseline = wants_stats ? stats_take_baseline(&local->daemons) : NULL;
    int status = start_ranks(local);
    if (status == EXIT_SUCCESS) {
        status = await_ranks(local);
        if (wants_stats)
            stats_print(&local->daemons, baseline);
    }
    json_decref(baseline);
    return status;
}

int local_run(const void *options) {
    struct local local = {0};
    local.job = job_begin(options, signal_ranks, &local.ranks);
    struct daemon_options wanted = local.job.options->daemons;
    struct key_text key = daemons_make_key();
    if (wanted.nodes > 0) {
        wanted.key = key.text;
        wanted.listen = "127.0.0.1:0";
        wanted.device = "lo";
    }
    int status = daemons_start(&local.daemons, &wanted);
    if (status == EXIT_SUCCESS)
        status = run_ranks(&local);
    int stop_status = daemons_stop(&local.daemons);
    return status != EXIT_SUCCESS ? status : stop_status;
}
