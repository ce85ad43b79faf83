/* Descriptors or address space run out, in a daemon or in a rank. That job gets an error. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

/* Room for small records, but not for a board or a large buffer. */
#define TIGHT_BYTES (8 * MIB)
#define LARGE_COUNT (4 * MIB)

enum { MOST_DESCRIPTORS_PER_JOB = 40 };

static const struct workload small = {.count = COUNT_SMALL};
static const struct workload large = {LARGE_COUNT, .shared = true};

struct limit {
    pid_t pid;
    int resource;
    rlim_t value; /* RLIM_INFINITY lifts it. */
};

static void apply_limit(const void *context) {
    const struct limit *wanted = context;
    struct rlimit limit;
    assert_int_equal(prlimit(wanted->pid, wanted->resource, NULL, &limit), 0);
    limit.rlim_cur = MIN(wanted->value, limit.rlim_max);
    assert_int_equal(prlimit(wanted->pid, wanted->resource, &limit, NULL), 0);
}

/* It is always node 1 that runs short. Only the daemon's own user is sure to be allowed this. */
static void limit_daemon(const struct cluster *cluster, int resource, rlim_t value) {
    process_run_as(cluster->folder.owner, apply_limit,
                   &(struct limit){cluster->nodes[1].pid, resource, value});
}

static rlim_t tight_limit(pid_t pid, int resource) {
    if (resource == RLIMIT_AS)
        return census_figure(pid, "VmSize") * KIB + TIGHT_BYTES;
    return drill_shared()->idle.descriptors;
}

/* A job that joins and calls once, and notes whether it could. */

struct outcome {
    const char *cause;
    atomic_int failures;
};

static void try_to_work(struct rank *rank) {
    struct outcome *outcome = (struct outcome *)rank->context;
    rank->identity.timeout_ms = rank->node == 1 ? 0 : 1000;
    colld_status status = colld_join(&rank->identity, &rank->world);
    if (status == COLLD_OK)
        status = workload_try(rank->world, small);
    outcome->failures += status != COLLD_OK;
    if (status != COLLD_OK && rank->node == 1)
        assert_says(colld_last_error(), "%s", outcome->cause);
    if (status != COLLD_OK && rank->node == 1 && !rank->world)
        assert_int_equal(status, COLLD_ERR_RESOURCE);
}

static bool job_works(const struct cluster *cluster, const char *placement, const char *cause) {
    struct outcome *outcome = shared_allocate(sizeof *outcome);
    outcome->cause = cause;
    ranks_run(cluster, (struct ranks_options){.placement = placement,
                                              .body = try_to_work,
                                              .body_joins = true,
                                              .context = outcome});
    return outcome->failures == 0;
}

/* One more descriptor each time, so that every place that needs one gets its turn to fail. */
static void raise_limit_until_a_job_works(const struct drill *drill, const char *placement,
                                          const char *cause) {
    rlim_t first = drill->idle.descriptors;
    rlim_t limit = first;
    do {
        assert_true(limit < first + MOST_DESCRIPTORS_PER_JOB);
        limit_daemon(drill->cluster, RLIMIT_NOFILE, limit++);
    } while (!job_works(drill->cluster, placement, cause));
    limit_daemon(drill->cluster, RLIMIT_NOFILE, RLIM_INFINITY);
    assert_true(limit > first + 1);
}

static void a_daemon_has_no_descriptors_for_a_join(void **state) {
    (void)state;
    struct bystander *bystander = bystander_start(drill_shared()->cluster, "012");
    raise_limit_until_a_job_works(drill_shared(), "1", "daemon on node1*[Tt]oo many");
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

static void a_daemon_has_no_address_space_for_a_join(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    struct bystander *bystander = bystander_start(cluster, "012");
    limit_daemon(cluster, RLIMIT_AS, tight_limit(cluster->nodes[1].pid, RLIMIT_AS));
    assert_false(job_works(cluster, "11", "daemon on node1*Cannot allocate memory"));
    limit_daemon(cluster, RLIMIT_AS, RLIM_INFINITY);
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

/* Stories of a running job, in which the shortage strikes rank 1 or its daemon. */

struct story {
    const char *name;
    const char *placement;
    bool strikes_daemon;
    int resource;
    colld_status (*act)(struct rank *rank);
    const char *cause;
};

static void set_shortage(const struct rank *rank, bool on) {
    const struct story *story = rank->context;
    pid_t pid = story->strikes_daemon ? rank->cluster->nodes[1].pid : getpid();
    rank_meet(rank);
    if (rank->rank == 1) {
        rlim_t value = on ? tight_limit(pid, story->resource) : RLIM_INFINITY;
        if (story->strikes_daemon)
            limit_daemon(rank->cluster, story->resource, value);
        else
            apply_limit(&(struct limit){0, story->resource,
                                        on && story->resource == RLIMIT_NOFILE ? 0 : value});
    }
    rank_meet(rank);
}

/* The others make the group, and must not wait in it for ever. */
static colld_status make_a_group(struct rank *rank) {
    colld_group *group;
    set_shortage(rank, true);
    colld_status status = colld_group_duplicate(rank->world, &group);
    if (status == COLLD_OK)
        status = colld_barrier(group, NULL);
    set_shortage(rank, false);
    assert_ok(workload_try(rank->world, small));
    return status;
}

static colld_status use_a_large_buffer(struct rank *rank) {
    float *buffer;
    assert_ok(colld_alloc(rank->world, large.count * sizeof *buffer, (void **)&buffer));
    set_shortage(rank, true);
    colld_status status =
        colld_allreduce(rank->world, buffer, buffer, large.count, COLLD_FLOAT32, COLLD_SUM, NULL);
    set_shortage(rank, false);
    assert_ok(colld_free(buffer));
    return status;
}

static const struct story stories[] = {
    {"a daemon has no descriptor for a group", "01", true, RLIMIT_NOFILE, make_a_group,
     "daemon on node1*Too many open files"},
    {"a daemon has no address space for a group", "01", true, RLIMIT_AS, make_a_group,
     "daemon on node1*Cannot allocate memory"},
    {"a daemon has no address space for a buffer", "01", true, RLIMIT_AS, use_a_large_buffer,
     "daemon on node1 cannot map a shared buffer of rank 1"},
    {"a rank has no descriptor for a group", "01", false, RLIMIT_NOFILE, make_a_group,
     "rank 1 on node1 cannot make*out of file descriptors"},
    {"a rank has no address space for a group", "01", false, RLIMIT_AS, make_a_group,
     "rank 1 on node1 cannot make*check ulimit -v"},
    {"a rank has no address space for another's buffer", "11", false, RLIMIT_AS, use_a_large_buffer,
     "rank 1 on node1 cannot map a shared buffer of rank 0"},
};

static void act_in_a_shortage(struct rank *rank) {
    const struct story *story = rank->context;
    assert_ok(workload_try(rank->world, small));
    assert_fails(story->act(rank), COLLD_ERR_RESOURCE, "%s", story->cause);
}

static void a_running_job_runs_short(void **state) {
    const struct story *story = *state;
    struct bystander *bystander = bystander_start(drill_shared()->cluster, "012");
    ranks_run(drill_shared()->cluster, (struct ranks_options){.placement = story->placement,
                                                              .body = act_in_a_shortage,
                                                              .context = story});
    bystander_finish(bystander);
    drill_assert_recovered(drill_shared());
}

/* A rank on its own. */

static void limit_self(int resource, rlim_t value) {
    apply_limit(&(struct limit){0, resource, value});
}

static int lowest_free_descriptor(void) {
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    close(fd);
    return fd;
}

static void join_with_ever_more_descriptors(struct rank *rank) {
    size_t held = census_take(getpid()).descriptors;
    for (rlim_t limit = (rlim_t)lowest_free_descriptor(); !rank->world; limit++) {
        assert_int_equal(census_take(getpid()).descriptors, held);
        AWAIT(node_job_count(rank->cluster, rank->node) == 0);
        limit_self(RLIMIT_NOFILE, limit);
        colld_status status = colld_join(&rank->identity, &rank->world);
        limit_self(RLIMIT_NOFILE, RLIM_INFINITY);
        if (status != COLLD_OK)
            assert_fails(status, COLLD_ERR_RESOURCE, "rank 0 cannot join*ulimit");
    }
    assert_ok(workload_try(rank->world, small));
}

static void run_out_of_address_space(struct rank *rank) {
    void *memory;
    limit_self(RLIMIT_AS, tight_limit(getpid(), RLIMIT_AS));
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_RESOURCE,
                 "rank 0 cannot join*ulimit -v");
    limit_self(RLIMIT_AS, RLIM_INFINITY);
    AWAIT(node_job_count(rank->cluster, rank->node) == 0);

    assert_ok(colld_join(&rank->identity, &rank->world));
    limit_self(RLIMIT_AS, tight_limit(getpid(), RLIMIT_AS));
    assert_fails(colld_alloc(rank->world, 2 * TIGHT_BYTES, &memory), COLLD_ERR_RESOURCE,
                 "ulimit -v");
    assert_ok(workload_try(rank->world, small));
    limit_self(RLIMIT_AS, RLIM_INFINITY);
}

static const struct lone_row {
    const char *name;
    rank_fn *body;
} lone_rows[] = {
    {"of descriptors", join_with_ever_more_descriptors},
    {"of address space", run_out_of_address_space},
};

static void a_rank_runs_out(void **state) {
    const struct lone_row *row = *state;
    drill_run(drill_shared(),
              (struct ranks_options){.placement = "1", .body = row->body, .body_joins = true});
}

/* Neither the link nor UCX's connection exists yet, and either may be what cannot be had. */
static void a_daemon_has_no_descriptors_for_a_peer(void **state) {
    (void)state;
    struct drill drill =
        drill_start((struct cluster_options){.nodes = 2, .own_hosts = hosts_are_named()});
    raise_limit_until_a_job_works(&drill, "01", "node1");
    drill_assert_recovered(&drill);
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_daemon_has_no_descriptors_for_a_join),
                                       DRILL_TEST(a_daemon_has_no_address_space_for_a_join),
                                       DRILL_TEST(a_daemon_has_no_descriptors_for_a_peer)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_DRILL_ROWS(stories, a_running_job_runs_short);
    failures += RUN_DRILL_ROWS(lone_rows, a_rank_runs_out);
    return failures + drills_stop();
}
