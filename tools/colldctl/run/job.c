#include "tools/colldctl/run/job.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/run/ranks.h"

#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <sys/wait.h>

enum { GRACE_S = 3 }; /* For ranks to end by themselves, and again after each of our signals. */

struct job job_begin(const struct job_options *options, void (*signal_ranks)(void *, int),
                     void *context) {
    char name[JOB_NAME_BYTES];
    snprintf(name, sizeof name, "%.64s-%08x", basename(options->program[0]), randombytes_random());
    text_make_printable(name, sizeof name);
    setenv("COLLD_JOB", name, true);
    ranks_export_number("COLLD_SIZE", options->ranks);
    unsetenv("COLLD_ROOT");
    return (struct job){options, signal_ranks, context, options->ranks, .deadline_ns = NO_DEADLINE};
}

static void start_grace(struct job *job) {
    if (job->deadline_ns == NO_DEADLINE)
        job->deadline_ns = now_ns() + GRACE_S * NS_PER_S;
}

void job_fail(struct job *job, int status) {
    if (job->status == EXIT_SUCCESS)
        job->status = status;
    start_grace(job);
}

/* A rank that exits has given its verdict, but one that a signal ends has only been lost. */
static bool can_outlive(const struct job *job, int wait_status) {
    return job->options->keep_going && WIFSIGNALED(wait_status) &&
           job->deadline_ns == NO_DEADLINE && job->lost + 1 < job->options->ranks;
}

static void report_exit(const struct job *job, int rank, int wait_status, const char *sequel) {
    const struct host *hosts = job->options->hosts.hosts;
    cli_fail("rank %d%s%s %s%s", rank, hosts ? " on " : "",
             hosts ? hosts[job->options->node_of_rank[rank]].name : "",
             exit_describe(wait_status).text, sequel);
}

void job_note_exit(struct job *job, int rank, int wait_status) {
    job->running--;
    int status = exit_status_of(wait_status);
    if (status == EXIT_SUCCESS)
        return;
    if (can_outlive(job, wait_status)) {
        job->lost++;
        report_exit(job, rank, wait_status, "; the others go on");
        return;
    }
    /* Like a shell, say nothing of an end that the user brought about. */
    if (job->status == EXIT_SUCCESS && !job->interruption && status != 128 + SIGINT &&
        status != 128 + SIGPIPE)
        report_exit(job, rank, wait_status, "");
    job_fail(job, status);
}

static void on_signal(struct job *job, const struct event *event) {
    if (!event->from_terminal)
        job->signal_ranks(job->context, event->signal);
    if (event->signal != SIGUSR1 && event->signal != SIGUSR2) {
        job->interruption = event->signal;
        start_grace(job);
    }
}

/* A host that has stopped answering never tells of the end of its ranks. */
static void stop_waiting(struct job *job) {
    job->signal_ranks(job->context, SIGKILL);
    job->running = 0;
    job_fail(job, EXIT_FAILURE);
}

static void on_deadline(struct job *job) {
    if (job->last_signal == SIGKILL) {
        stop_waiting(job);
        return;
    }
    if (!job->last_signal)
        cli_fail("ending the ranks that still run (%d of %d)", job->running, job->options->ranks);
    job->last_signal = job->last_signal ? SIGKILL : SIGTERM;
    job->signal_ranks(job->context, job->last_signal);
    job->deadline_ns = NO_DEADLINE;
    job_fail(job, 128 + job->interruption);
}

void job_note_event(struct job *job, const struct event *event) {
    if (event->kind == EVENT_SIGNAL)
        on_signal(job, event);
    else if (event->kind == EVENT_DEADLINE && now_ns() >= job->deadline_ns)
        on_deadline(job);
    else if (event->kind == EVENT_ABANDONED)
        stop_waiting(job);
}
