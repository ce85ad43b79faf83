/* The launcher's agents, once started: takes in their news for the job, and moves its input and
 * output. */
#pragma once

#include "colld.h"
#include "tools/colldctl/run/channel.h"
#include "tools/colldctl/run/job.h"

struct outpost {
    const char *name;
    struct channel channel;
    pid_t pid; /* Of ssh; 0 once that has ended. */
    int wait_status;
    bool present; /* Until both ssh and the channel have ended. */
    bool greeted;
    bool answered; /* Set by its greeting, and whenever it is ready. */
    char address[COLLD_ADDRESS_BYTES];
};

struct fleet {
    struct job job;
    struct outpost *outposts; /* One for each host, present only if it has ranks. */
    int count;
    bool *ended; /* For each rank. */
    enum { FLEET_PREPARING, FLEET_RUNNING, FLEET_LEAVING } stage;

    struct pollfd *watched;
    int turn; /* The outpost to hear first. */
    struct outpost *wants_input;
    struct message held_output; /* No outpost is heard until stdout has room for it. */
    bool output_closed;
    uint64_t next_pulse_ns;
};

void fleet_init(struct fleet *fleet, const struct job_options *options);
void fleet_fini(struct fleet *fleet);

void fleet_tell(const struct fleet *fleet, enum message_kind kind, const void *data, size_t bytes);

/* Waits for one event, at most until the deadline, and acts on it. */
void fleet_take_turn(struct fleet *fleet, uint64_t deadline_ns);
