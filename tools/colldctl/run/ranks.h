/* The ranks of a job that run on this machine. */
#pragma once

#include "proto/limits.h"
#include "tools/colldctl/run/supervisor.h"

struct ranks {
    int count;
    struct {
        int rank;
        pid_t pid; /* 0 once it has ended. */
    } started[MAX_LOCAL_RANKS];
};

void ranks_export_number(const char *variable, int value);

/* Only rank 0 gets the input. `socket` NULL leaves COLLD_SOCKET as it is. Returns an exit status,
 * having explained a failure. */
int ranks_start(struct ranks *ranks, char **program, int rank, const char *socket,
                struct start_options streams);

void ranks_signal(const struct ranks *ranks, int signal);

/* The rank that the process was, or -1. */
int ranks_note_exit(struct ranks *ranks, pid_t pid);
