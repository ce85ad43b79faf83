/* What one lane holds. Only its own thread touches any of it, except `command`. */
#pragma once

#include "colls/local/actor.h"
#include "daemon/base/index.h"
#include "daemon/base/recent.h"
#include "daemon/lane/extents.h"
#include "daemon/lane/plan_cache.h"
#include "daemon/lane/stash.h"
#include "daemon/lane/transport.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/queue.h>

struct lane;
struct exchange;
struct relay;

struct command {
    void (*run)(struct lane *lane, void *argument);
    void *argument;
    sem_t done;
};

struct lane {
    struct transport transport;
    uint32_t index;
    pthread_t thread;
    struct event_base *base;
    struct event *transport_event;
    struct event *command_event;
    struct event *tick;
    _Atomic(struct command *) command;
    bool stopping;
    uint32_t connect_seconds;

    struct index jobs;
    struct index peers;
    struct traffic traffic;
    TAILQ_HEAD(, lane_group) watched;
    LIST_HEAD(, relay) relays; /* Those that are watched. */
    LIST_HEAD(, exchange) exchanges;
    size_t lone_exchanges;       /* Of calls with one chunk, whose ranks wait for nothing else. */
    struct lane_job *latest_job; /* That it has worked for, or NULL. */

    /* The last job to make a small call, and when. */
    uint64_t hurried_job;
    uint64_t hurried_ns;
    uint64_t contested_until_ns;
    uint64_t now_ns; /* As of this turn of the loop. */

    struct plan_cache plans;
    struct extents spare[3];
};

/* A job's credit with one other node. */
struct account {
    size_t spent; /* Sent there, and not yet given back. */
    size_t owed;  /* Come from there and used up, but not yet given back. */
};

struct lane_job {
    uint64_t id;
    unsigned references;
    struct lane *lane;
    struct job_share *share;
    struct premises premises;
    struct event *summons;       /* From ranks. */
    struct event *inner_summons; /* From lanes. */
    uint64_t resting_until_ns;

    struct index groups;
    struct lane_group **by_index;
    uint32_t index_end;

    struct account *accounts;
    TAILQ_HEAD(, outgoing) offered;
    struct stash stash;
    struct relay *relay;          /* NULL until the job uses a pipe. */
    struct recent removed_groups; /* Messages may still come for them. */
};

struct lane_group {
    uint64_t id;
    unsigned references;
    struct lane_job *job;
    struct group_share *share;
    struct actor actor;
    struct exchange *exchanges[MAX_SLOTS];
    uint64_t failed_from; /* As found here. The charter follows a moment later. */

    bool watched;
    bool worked; /* Since idle groups were last dropped from the watch. */
    TAILQ_ENTRY(lane_group) among_watched;
};

/* Makes the lane's loop, and runs it until `stopping`. */
void lane_init(struct lane *lane, uint32_t index, int command_fd);
void *lane_main(void *argument);
void lane_fini(struct lane *lane);

/* Adds the UCX worker to the loop. */
colld_status lane_open_transport(struct lane *lane, struct card *card, struct error *error);
