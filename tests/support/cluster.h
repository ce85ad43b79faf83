/* Real daemons for one test. Under root they run as nobody, so that they differ from the ranks. */
#pragma once

#include "colld.h"
#include "tests/support/folder.h"
#include "tests/support/hosts.h"
#include "tests/support/process.h"

#include <jansson.h>

/* A list of strings, for the options. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A test that starts clusters must run through one of these, which stop them afterwards. */
#define RUN_CLUSTER_ROWS(rows, test) \
    rows_run_then(#test, test, rows, ARRAY_LEN(rows), sizeof((rows)[0]), clusters_stop)
#define CLUSTER_TEST(test) cmocka_unit_test_teardown(test, clusters_stop)

struct cluster_options {
    int nodes;
    bool own_hosts;    /* See hosts.h; skips the test if that cannot be. Otherwise, loopback. */
    bool keyless;      /* Each daemon serves its own node only. */
    const char *table; /* The text of one. */
    const char *const *arguments;   /* They come last, so they override. */
    const char *const *environment; /* NAME=VALUE */
};

struct node {
    pid_t pid; /* 0 while it is not running. */
    struct path socket;
    struct path log;
    char address[COLLD_ADDRESS_BYTES];
};

struct cluster {
    struct cluster_options options; /* node_start reads them, so a test may change them first. */
    struct node nodes[MAX_NODES];
    struct folder folder;
    struct hosts hosts;
    struct cluster *older;
};

/* Returns when all daemons are ready. */
struct cluster *cluster_start(struct cluster_options options);

/* The teardown. It fails the test unless every running daemon exits with 0 on SIGTERM. */
int clusters_stop(void **state);

/* Replaces the file that daemons with a `table` read as they start, and on SIGHUP. */
void cluster_write_table(const struct cluster *cluster, const char *text);

/* Starts again a daemon that has been stopped. */
void node_start(struct cluster *cluster, int node);

/* Sends the daemon a signal that ends it, or 0 if it ends by itself. Returns its wait status. */
int node_stop(struct cluster *cluster, int node, int signal);

/* Moves a child process to the node's host, if it has one of its own. */
void node_enter(const struct cluster *cluster, int node);

/* Also gives it the daemon's user, and its folder, which holds "colld" and "key". */
void node_enter_as_daemon(const struct cluster *cluster, int node, const char *log_path);

/* What `colldctl status --json` would show the calling process. The caller releases it. */
json_t *node_status(const struct cluster *cluster, int node);

/* One of the status's "counters". */
uint64_t node_counter(const struct cluster *cluster, int node, const char *name);

bool node_has_logged(const struct cluster *cluster, int node, const char *text);

/* The end of each daemon's log, to explain a failure. */
void cluster_print_logs(const struct cluster *cluster);
