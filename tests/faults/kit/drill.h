/* A cluster that faults are done to, and that must come out of each as it went in. It outlives a
 * test, so that the later rows of a table also show that the earlier ones did no harm. */
#pragma once

#include "tests/faults/kit/census.h"
#include "tests/faults/kit/expect.h"

/* Far more than any fault but silence takes to be noticed. */
#define PROMPTLY_NS (10 * NS_PER_S)

/* A choice for every collective in which each rank takes part itself. */
#define ALL_FLAT "linear level=flat,ring level=flat,direct level=flat,chain level=flat"

/* Neither the daemons' user nor the test's. */
enum { USER_ALICE = 61001, USER_BOB = 61002 };

struct drill {
    struct cluster *cluster;
    struct census idle; /* Of any one daemon before its first job. */
};

struct drill drill_start(struct cluster_options options);

/* The drill that a program's tests share. It is started on first need, with three nodes on hosts of
 * their own where that can be, unless main has given other options. */
const struct drill *drill_shared(void);
void drill_share(struct cluster_options options);

/* The teardown keeps the shared drill only if the test saw it recover, so that one failure does not
 * bring on others. */
int drill_teardown(void **state);
#define DRILL_TEST(test) cmocka_unit_test_teardown(test, drill_teardown)
#define RUN_DRILL_ROWS(rows, test) \
    rows_run_then(#test, test, rows, ARRAY_LEN(rows), sizeof((rows)[0]), drill_teardown)

/* Asserts that the daemons forget every job, serve a new one together, and then hold no more than
 * they did at first. */
void drill_assert_recovered(const struct drill *drill);

/* Both ranks_run and the above. */
void drill_run(const struct drill *drill, struct ranks_options options);

/* Returns once node 0 has every join that the other nodes have taken so far. */
void drill_await_root(const struct drill *drill);

/* For the end of main: stops all daemons, as a test. Returns the number of failures. */
int drills_stop(void);

/* How many the node's status lists for this process. */
size_t node_job_count(const struct cluster *cluster, int node);
size_t node_peer_count(const struct cluster *cluster, int node);

/* Returns once all of the process's threads have stopped. SIGCONT undoes it. */
void process_freeze(pid_t pid);
void process_await_stop(pid_t pid);

/* Runs `body` in a child process, as `user`. It must return. */
void process_run_as(uid_t user, void (*body)(const void *context), const void *context);

/* Skips the test unless it can become other users. */
void require_root(void);
