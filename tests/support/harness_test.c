#include "tests/support/ranks.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct row {
    const char *name;
    struct cluster_options cluster;
    const char *placement;
} rows[] = {
    {"one daemon with no key", {.nodes = 1, .keyless = true}, "00"},
    {"two daemons on loopback", {.nodes = 2}, "0101"},
    {"two hosts", {.nodes = 2, .own_hosts = true}, "1001"},
};

static void sum_ranks(struct rank *rank) {
    int32_t value = rank->rank;
    assert_ok(colld_allreduce(rank->world, &value, &value, 1, COLLD_INT32, COLLD_SUM, NULL));
    assert_int_equal(value, rank->size * (rank->size - 1) / 2);
}

static void a_job_runs(void **state) {
    const struct row *row = *state;
    struct cluster *cluster = cluster_start(row->cluster);
    ranks_run(cluster, (struct ranks_options){.placement = row->placement, .body = sum_ranks});
    assert_int_equal(node_counter(cluster, 0, "jobs_started"), 1);
}

/* A zombie has no program. */
static bool is_running(pid_t pid) {
    char path[32];
    char program;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return readlink(path, &program, 1) > 0;
}

static void a_killed_test_leaves_nothing(void **state) {
    (void)state;
    struct cluster *seen = shared_allocate(sizeof *seen);
    pid_t test = process_fork();
    if (test == 0) {
        *seen = *cluster_start((struct cluster_options){.nodes = 1});
        raise(SIGKILL);
    }
    process_wait(test);
    assert_true(seen->nodes[0].pid > 0);
    AWAIT(!is_running(seen->nodes[0].pid));
    AWAIT(access(seen->folder.path.text, F_OK) != 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_killed_test_leaves_nothing)};
    return RUN_CLUSTER_ROWS(rows, a_job_runs) || cmocka_run_group_tests(tests, NULL, NULL);
}
