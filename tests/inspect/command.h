/* Runs the real colldctl on a node of a cluster. */
#pragma once

#include "tests/faults/kit/drill.h"

#include <unistd.h>

/* For commands that meet no silent daemon, so that a loaded machine is not taken for one. */
#define PATIENTLY "--timeout=60"

#define colldctl(cluster, node, ...) command_run(cluster, node, geteuid(), WORDS(__VA_ARGS__))
#define colldctl_as(user, cluster, node, ...) command_run(cluster, node, user, WORDS(__VA_ARGS__))

/* It lasts until the next command. */
struct outcome {
    int status;
    char *out;
    char *err;
    json_t *json; /* Of `out`, or NULL. */
};

const struct outcome *command_run(const struct cluster *cluster, int node, uid_t user,
                                  const char *const *arguments);

/* Asserts the exit status, and that stdout, or for a failure stderr, matches as in assert_says. */
#define assert_outcome(command, wanted_status, ...)                      \
    do {                                                                 \
        const struct outcome *got = command;                             \
        assert_says((wanted_status) ? got->err : got->out, __VA_ARGS__); \
        assert_int_equal(got->status, wanted_status);                    \
    } while (0)

/* Asks `why` until its answer matches. `timeout` is an option, such as PATIENTLY. */
void await_why(const struct cluster *cluster, int node, const char *timeout, const char *pattern,
               ...) PRINTF_LIKE(4, 5);

int times_logged(const struct cluster *cluster, int node, const char *text);

/* Follows a path such as "jobs.0.name". NULL if there is no such value. */
json_t *json_at(json_t *value, const char *path);
#define text_at(value, path) json_string_value(json_at(value, path))
#define number_at(value, path) json_number_value(json_at(value, path))

/* A gate at which ranks wait, outside colld, until the test opens it. */
void gate_shut(void);
void gate_open(void);
void gate_await(void);
bool gate_is_open(void);
