/* One job, from the start of its daemons to the exit of its last rank. */
#pragma once

#include "tools/colldctl/run/daemons.h"

struct job_options {
    char **program;
    int ranks;
    int node_of_rank[MAX_LOCAL_RANKS];
    struct daemon_options daemons;
    bool keep_going;
    bool stats;
};

/* Work for supervise, on a struct job_options. Returns the job's exit status. */
int job_run(const void *options);
