#include "tools/colldctl/run/job.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/stats.h"

#include <errno.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_S = 3, /* For ranks to end by themselves, and then again after SIGTERM. */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct job {
    const struct job_options *options;
    struct daemons daemons;
    pid_t pids[MAX_LOCAL_RANKS]; /* 0 unless the rank is running. */
    int running;
    int lost;         /* Ranks that the job has gone on without. */
    int status;       /* Of the first failure. */
    int interruption; /* The signal with which the user asked the job to end. */
    uint64_t deadline_ns;
    bool terminated; /* The ranks have had our SIGTERM. */
};

static void set_number(const char *variable, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(variable, text, true);
}

static int export_identity(const struct job *job) {
    char name[JOB_NAME_BYTES];
    snprintf(name, sizeof name, "%.64s-%08x", basename(job->options->program[0]),
             randombytes_random());
    text_make_printable(name, sizeof name);
    setenv("COLLD_JOB", name, true);
    set_number("COLLD_SIZE", job->options->ranks);
    unsetenv("COLLD_ROOT");
    if (!job->daemons.networked)
        return EXIT_SUCCESS;

    struct error root;
    if (daemons_ask_address(&job->daemons, job->options->node_of_rank[0], &root) != COLLD_OK)
        return cli_fail("%s", root.text);
    setenv("COLLD_ROOT", root.text, true);
    return EXIT_SUCCESS;
}

static int explain_failed_start(const char *program, int cause) {
    const char *advice = "";
    if (cause == ENOENT && access(program, F_OK) == 0)
        advice = strchr(program, '/') ? "; its interpreter is missing"
                                      : "; put ./ before a program in this folder";
    cli_fail("cannot run %s (%s)%s", program, strerror(cause), advice);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int start_ranks(struct job *job) {
    const struct job_options *options = job->options;
    for (int rank = 0; rank < options->ranks; rank++) {
        const char *socket = daemons_socket(&job->daemons, options->node_of_rank[rank]);
        if (socket)
            setenv("COLLD_SOCKET", socket, true);
        set_number("COLLD_RANK", rank);
        pid_t pid = supervisor_start(options->program, rank > 0 ? START_WITHOUT_INPUT : 0);
        if (pid < 0)
            return explain_failed_start(options->program[0], errno);
        job->pids[rank] = pid;
        job->running++;
    }
    supervisor_leave_foreground();
    return EXIT_SUCCESS;
}

static void signal_ranks(const struct job *job, int signal) {
    for (int rank = 0; rank < job->options->ranks; rank++)
        if (job->pids[rank] > 0)
            kill(job->pids[rank], signal);
}

static void start_grace(struct job *job) {
    if (job->deadline_ns == NO_DEADLINE)
        job->deadline_ns = now_ns() + GRACE_S * NS_PER_S;
}

static void fail(struct job *job, int status) {
    if (job->status == EXIT_SUCCESS)
        job->status = status;
    start_grace(job);
}

/* A rank that exits has given its verdict, but one that a signal ends has only been lost. */
static bool can_outlive(const struct job *job, int wait_status) {
    return job->options->keep_going && WIFSIGNALED(wait_status) &&
           job->deadline_ns == NO_DEADLINE && job->lost + 1 < job->options->ranks;
}

static void on_rank_exit(struct job *job, int rank, int wait_status) {
    job->pids[rank] = 0;
    job->running--;
    int status = exit_status_of(wait_status);
    if (status == EXIT_SUCCESS)
        return;
    if (can_outlive(job, wait_status)) {
        job->lost++;
        cli_fail("rank %d %s; the others go on", rank, exit_describe(wait_status).text);
        return;
    }
    /* Like a shell, say nothing of an end that the user brought about. */
    if (job->status == EXIT_SUCCESS && !job->interruption && status != 128 + SIGINT &&
        status != 128 + SIGPIPE)
        cli_fail("rank %d %s", rank, exit_describe(wait_status).text);
    fail(job, status);
}

static void on_process_exit(struct job *job, const struct event *event) {
    if (daemons_report_loss(&job->daemons, event))
        fail(job, EXIT_FAILURE);
    for (int rank = 0; rank < job->options->ranks; rank++)
        if (job->pids[rank] == event->pid)
            on_rank_exit(job, rank, event->wait_status);
}

static void on_signal(struct job *job, const struct event *event) {
    if (!event->from_terminal)
        signal_ranks(job, event->signal);
    if (event->signal != SIGUSR1 && event->signal != SIGUSR2) {
        job->interruption = event->signal;
        start_grace(job);
    }
}

static void on_deadline(struct job *job) {
    if (!job->terminated)
        cli_fail("ending the ranks that still run (%d of %d)", job->running, job->options->ranks);
    signal_ranks(job, job->terminated ? SIGKILL : SIGTERM);
    job->terminated = true;
    job->deadline_ns = NO_DEADLINE;
    fail(job, 128 + job->interruption);
}

static int await_ranks(struct job *job) {
    while (job->running > 0) {
        struct event event = supervisor_wait(job->deadline_ns);
        switch (event.kind) {
        case EVENT_EXIT:
            on_process_exit(job, &event);
            break;
        case EVENT_SIGNAL:
            on_signal(job, &event);
            break;
        case EVENT_DEADLINE:
            on_deadline(job);
            break;
        case EVENT_ABANDONED:
            signal_ranks(job, SIGKILL);
            return EXIT_FAILURE;
        }
    }
    return job->status;
}

static int run_ranks(struct job *job) {
    json_t *baseline = job->options->stats ? stats_take_baseline(&job->daemons) : NULL;
    int status = export_identity(job);
    if (status == EXIT_SUCCESS)
        status = start_ranks(job);
    if (status == EXIT_SUCCESS) {
        status = await_ranks(job);
        if (job->options->stats)
            stats_print(&job->daemons, baseline);
    }
    json_decref(baseline);
    return status;
}

int job_run(const void *options) {
    if (sodium_init() < 0)
        return cli_fail("cannot initialise libsodium");
    struct job job = {.options = options, .deadline_ns = NO_DEADLINE};
    int status = daemons_start(&job.daemons, &job.options->daemons);
    if (status == EXIT_SUCCESS)
        status = run_ranks(&job);
    int stop_status = daemons_stop(&job.daemons);
    return status != EXIT_SUCCESS ? status : stop_status;
}
