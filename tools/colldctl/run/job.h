/* What becomes of a job as its ranks end and signals come, wherever the ranks run. */
#pragma once

#include "tools/colldctl/run/daemons.h"
#include "tools/colldctl/run/hostlist.h"

struct job_options {
    char **program;
    int ranks;
    int *node_of_rank; /* A private daemon of this machine, or one of `hosts`. */
    struct daemon_options daemons;
    struct hostlist hosts;
    const char *remote_shell;
    bool keep_going;
    bool stats;
};

struct job {
    const struct job_options *options;
    void (*signal_ranks)(void *context, int signal);
    void *context;
    int running;
    int lost;         /* Ranks that the job has gone on without. */
    int status;       /* Of the first failure. */
    int interruption; /* The signal with which the user asked the job to end. */
    int last_signal;  /* That the ranks got for outstaying a deadline. */
    uint64_t deadline_ns;
};

/* Sets the variables that name the job, for the ranks to inherit. All ranks count as running. */
struct job job_begin(const struct job_options *options, void (*signal_ranks)(void *, int),
                     void *context);

/* The ranks get a little time to end by themselves. */
void job_fail(struct job *job, int status);

void job_note_exit(struct job *job, int rank, int wait_status);

/* Acts on a signal, on the job's deadline, or on being abandoned. */
void job_note_event(struct job *job, const struct event *event);
