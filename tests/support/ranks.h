/* Runs a function as the ranks of a job, each in a forked process. Ranks use cmocka's assertions.
 */
#pragma once

#include "tests/support/cluster.h"

enum { MAX_TEST_RANKS = 64 };

/* These show the library's message if they fail. */
#define assert_ok(call) assert_status(call, COLLD_OK, "")
#define assert_status(call, status, text) status_assert(call, status, text, __FILE__, __LINE__)

struct rank {
    int rank;
    int size;
    int node;
    colld_identity identity;
    colld_group *world; /* A body that leaves the job itself sets it to NULL. */
    const void *context;
    const struct cluster *cluster;
    struct ranks *ranks;
    unsigned rejoins;
    char job[48];
};

typedef void rank_fn(struct rank *rank);

struct ranks_options {
    const char *placement; /* Each rank's node, as a digit: "0101" is round-robin on two. */
    rank_fn *body;
    const void *context;
    rank_fn *before_join; /* May change the identity or the process. */
    bool body_joins;      /* The body gets no world, only the identity. */
    const char *job;      /* Default: a fresh name. The root is rank 0's node. */
    const char *algorithm;
    uint64_t doomed; /* A bit for each rank that must end on SIGKILL, not by returning. */
};

struct ranks *ranks_start(const struct cluster *cluster, struct ranks_options options);

/* Waits for the ranks and frees them. Fails the test if one fails, or if for PATIENCE_NS none has
 * ended or made a note. */
void ranks_finish(struct ranks *ranks);

/* Shows what the ranks are doing, kills them, and fails the test. */
void ranks_give_up(struct ranks *ranks, const char *why);

/* ranks_start, then ranks_finish. */
void ranks_run(const struct cluster *cluster, struct ranks_options options);

/* As ranks_run, on a new cluster with as many nodes as the placement uses. */
void ranks_run_alone(struct ranks_options options);

/* The number of nodes up to the last that the placement uses. */
int placement_nodes(const char *placement);

/* Ranks may ask too. */
pid_t ranks_pid(const struct ranks *ranks, int rank);

/* For a rank that is not doomed, and so may already have returned. Ranks may call it too. */
void ranks_kill(struct ranks *ranks, int rank);

/* Leaves the job, and joins a new one of the same ranks. That is far cheaper than new processes. */
void rank_rejoin(struct rank *rank, const char *algorithm);

/* Says what the rank is doing, which is shown if the job fails or hangs. */
void rank_note(const struct rank *rank, const char *format, ...) PRINTF_LIKE(2, 3);

/* Steps order the ranks and the test without colld. A rank's own step counts up from 0. */
void rank_step(const struct rank *rank);
void ranks_await_step(const struct ranks *ranks, int rank, unsigned step);

/* Takes a step, and waits until all ranks have taken as many. */
void rank_meet(const struct rank *rank);

/* Zeroed memory that processes forked later share with this one. It is never freed. */
void *shared_allocate(size_t bytes);

/* `text` must be part of colld_last_error(). */
void status_assert(colld_status got, colld_status want, const char *text, const char *file,
                   int line);
