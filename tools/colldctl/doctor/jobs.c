/* A join at another root goes the way of any job's: name, port, key, protocol and UCX version. */
#include "proto/error.h"
#include "tools/colldctl/allocate.h"
#include "tools/colldctl/doctor/checks.h"
#include "tools/colldctl/doctor/parallel.h"

#include <colld.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum { JOIN_TIMEOUT_MS = 30000 };

struct trial {
    const char *root; /* NULL: this node. */
    struct error result;
};

static void run_trial(void *argument) {
    struct trial *trial = argument;
    char job[32];
    snprintf(job, sizeof job, "doctor-%08x%08x", randombytes_random(), randombytes_random());
    colld_identity identity = {
        .job = job, .size = 1, .root = trial->root, .timeout_ms = JOIN_TIMEOUT_MS};
    colld_group *world = NULL;
    colld_status status = colld_join(&identity, &world);
    bool has_joined = status == COLLD_OK;
    if (has_joined)
        status = colld_barrier(world, NULL);
    error_set(&trial->result, status, "%s", status == COLLD_OK ? "" : colld_last_error());
    if (has_joined)
        colld_leave(world);
}

/* The other errors say for themselves what to do. */
static const char *fix_for(const struct error *error) {
    static const char *const fixes[][2] = {
        {"Connection refused",
         "run colldctl doctor there; a daemon opens its port only if it started with a key"},
        {"this daemon's key", "copy one node's key to the others, and restart colld on them"},
        {"has no key", "give this node the cluster's key, and restart colld"},
        {"has no IPv4 address", "check the spelling, and /etc/hosts or the name service"},
        {"is draining", "restart colld there, or run colldctl drain --cancel"}};
    for (size_t i = 0; i < ARRAY_LEN(fixes); i++)
        if (strstr(error->text, fixes[i][0]))
            return fixes[i][1];
    if (strstr(error->text, "cannot reach") && error->status == COLLD_ERR_PEER_LOST)
        return "see that the host is up, and that firewalls let the listen port (7471) through";
    return NULL;
}

/* An administrator needs neither the trial's name nor the advice that is meant for a job's user. */
static void report_failure(struct findings *findings, const struct trial *trial) {
    const char *text = trial->result.text;
    const char *fix = fix_for(&trial->result);
    const char *join = strstr(text, "cannot join");
    const char *colon = join ? strstr(join, ": ") : NULL;
    const char *cause = colon ? colon + 2 : text;
    const char *advice = fix ? strrchr(cause, ';') : NULL;
    int length = advice && !strchr(advice, ')') ? (int)(advice - cause) : (int)strlen(cause);
    if (trial->root)
        found_bad(findings, FINDING_PROBLEM, "host", fix, "%s: %.*s", trial->root, length, cause);
    else
        found_bad(findings, FINDING_PROBLEM, "job", fix, "%.*s", length, cause);
}

static void report_trial(struct findings *findings, const struct trial *trial) {
    const struct error *result = &trial->result;
    if (result->status == COLLD_OK && trial->root)
        found_good(findings, "host", "%s answers, with the same key and protocol", trial->root);
    else if (result->status == COLLD_OK)
        found_good(findings, "job", "a job runs on this node");
    else
        report_failure(findings, trial);
}

void check_jobs(struct findings *findings, char *const *hosts, size_t count) {
    struct trial here = {0};
    run_trial(&here);
    report_trial(findings, &here);
    if (here.result.status != COLLD_OK || count == 0)
        return;

    struct trial *trials = must_allocate(count, sizeof *trials);
    for (size_t i = 0; i < count; i++)
        trials[i].root = hosts[i];
    in_parallel(run_trial, trials, count, sizeof *trials);
    for (size_t i = 0; i < count; i++)
        report_trial(findings, &trials[i]);
    free(trials);
}
