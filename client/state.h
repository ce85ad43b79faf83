/* What this process holds of a job, its groups and their requests. The job's lock guards it all. */
#pragma once

#include "client/heap.h"
#include "client/order.h"
#include "client/pairs/mailbox.h"
#include "client/pairs/pair_call.h"
#include "colld.h"
#include "colls/local/actor.h"

#include <pthread.h>
#include <sys/queue.h>

enum request_state {
    REQUEST_IDLE, /* Persistent, and not running. */
    REQUEST_RUNNING,
    REQUEST_FINISHED, /* And not yet reported. */
};

enum request_kind { REQUEST_BLOCKING, REQUEST_NONBLOCKING, REQUEST_PERSISTENT };

struct colld_request {
    struct group *group;
    bool is_pair_call;
    union {
        struct order order;
        struct pair_call pair;
    };
    enum request_kind kind;
    enum request_state state;
    uint64_t number;
    bool needs_driver;    /* Other members may come to wait for this process's work on it. */
    bool came_last;       /* No other member was still to post it. */
    bool may_run_ahead;   /* It may finish before all members have posted it. */
    uint64_t deadline_ns; /* Or 0. */
    bool overdue;
    struct journal_record record;
    uint64_t journal_place;
    STAILQ_ENTRY(colld_request) in_group;
    struct error result;
};

enum manner { MANNER_PERSISTENT = 1, MANNER_POURING = 2, MANNER_SETS = 4 };

/* The user's handle. */
struct colld_group {
    struct group *group;
    unsigned manners;
};

struct group {
    struct colld_group handles[MANNER_SETS];
    struct job *job;
    size_t references; /* The user's, and one for each request. */
    uint32_t rank;
    uint32_t size;
    struct actor actor;
    struct order_memo memo;

    /* Running requests, in order: those that are open, then only posted, then only queued. */
    STAILQ_HEAD(, colld_request) running;
    struct colld_request *unopened;
    struct colld_request *unposted;
    uint64_t submitted;
    size_t driven; /* Those that need a driver. */

    uint64_t next_ticket;
    uint64_t room_until; /* The ring is known to have room for operations before this one. */
    size_t last_express_bytes;
    bool ticket_pending; /* `next_ticket` depends on the chunks that other members' blocks need. */
    bool stalled;
    bool closed;

    /* A failure that this process found. The charter has those that the daemon found. */
    uint64_t failed_from;
    struct error failure;

    uint64_t deadline_ms; /* Or 0. */
    _Atomic uint32_t label;

    struct pair_call_list pair_calls; /* Those that are running, oldest first. */
    struct mailbox *mailbox;
    LIST_HEAD(, colld_window) windows;
    uint32_t windows_made;
    uint32_t first_present; /* All other ranks before it are known to have left. */
    bool watches_departures;
    bool is_due_for_review; /* All its pair calls are to be held against the departures. */

    uint64_t children;    /* Groups that all ranks have made from this one. */
    void *list_histories; /* How often each list of ranks has been made a group. */
    LIST_ENTRY(group) in_job;
    LIST_ENTRY(group) among_busy;
    LIST_ENTRY(group) among_talking;
};

struct job {
    pthread_mutex_t lock;
    _Atomic unsigned contenders;
    size_t references; /* One for each group. */
    char name[JOB_NAME_BYTES];
    int socket;
    bool has_fallback;
    bool leaving;
    uint32_t local_rank;
    uint32_t local_ranks;
    uint32_t lane_count;
    struct premises premises;
    size_t hall_bytes;
    struct journal *journal;
    struct heap *heap;
    struct group *world;
    LIST_HEAD(, group) groups;
    LIST_HEAD(, group) busy; /* Those with running collectives. */

    /* See pairs/pairs.h. */
    struct lines lines;
    LIST_HEAD(, group) talking; /* Those with pair calls. */
    struct index mailboxes;
    struct letters strays; /* For groups that have no mailbox yet. */
    struct index windows;
    LIST_HEAD(, colld_window) issuing;

    /* See watch.h. */
    uint64_t next_watch_ns;
    uint64_t watch_interval_ns;
    uint32_t last_pulse;
    uint64_t pulseless_ns;
    struct error daemon_lost;

    size_t requests;
    size_t callers; /* Threads of the application that are waiting, and so drive every group. */
    void (*idle_hook)(void *context);
    void *idle_context;
    unsigned hook_doublings;
    _Atomic bool hook_is_hurried; /* Set without the lock. */

    int completion_fd; /* Or -1. */
    size_t unreported;

    pthread_t thread;
    enum { THREAD_NONE, THREAD_RUNNING, THREAD_STOPPING } thread_state;
    bool thread_looks_in;
    uint64_t started_ns;   /* Of a request that needs a driver, until the next wait. Or 0. */
    uint64_t prompt_waits; /* In a row. */
};

static inline void job_lock(struct job *job) {
    if (pthread_mutex_trylock(&job->lock) == 0)
        return;
    job->contenders++;
    pthread_mutex_lock(&job->lock);
    job->contenders--;
}

static inline void job_unlock(struct job *job) {
    pthread_mutex_unlock(&job->lock);
}

static inline const struct charter *group_charter(const struct group *group) {
    return &group->actor.venue.charter;
}

/* Whether something worse than a rank's leaving has befallen it. */
static inline bool group_is_broken(const struct group *group) {
    return group->failed_from != NEVER_FAILED || group_charter(group)->head->broken;
}

/* For a call that starts now, or 0. */
static inline uint64_t group_deadline_ns(const struct group *group) {
    return group->deadline_ms ? now_ns() + group->deadline_ms * NS_PER_MS : 0;
}
