/* A trace has each rank's last calls from every node, on one clock, also after the job has failed.
 */
#include "proto/journal.h"
#include "tests/inspect/command.h"

#include <signal.h>
#include <stdio.h>

enum { RANKS = 4, CALLS = JOURNAL_RECORDS + 100, OVERLAPPING = 3, MAX_TRACKS = 32, KEPT_JOBS = 8 };

/* Clocks are read in pairs, and a rank's ticks are scaled. */
#define SLACK_US 5.0

struct span {
    double began_us;
    double ended_us;
};

static struct span span_of(json_t *event) {
    return (struct span){number_at(event, "ts"), number_at(event, "ts") + number_at(event, "dur")};
}

static size_t count_events(json_t *trace, const char *name, const char *outcome) {
    size_t index;
    size_t count = 0;
    json_t *event;
    json_array_foreach(json_at(trace, "traceEvents"), index, event) {
        count += strcmp(text_at(event, "name"), name) == 0 &&
                 strcmp(text_at(event, "args.outcome"), outcome) == 0;
    }
    return count;
}

static void assert_no_track_overlaps(json_t *trace) {
    double busy_until_us[MAX_TRACKS] = {0};
    size_t index;
    json_t *event;
    json_array_foreach(json_at(trace, "traceEvents"), index, event) {
        size_t track = (size_t)number_at(event, "tid");
        assert_in_range(track, 0, MAX_TRACKS - 1);
        if (strcmp(text_at(event, "ph"), "X") != 0)
            continue;
        assert_true(span_of(event).began_us + 1e-6 >= busy_until_us[track]);
        busy_until_us[track] = span_of(event).ended_us;
    }
}

/* No rank can end an allreduce before all have begun it. */
static void assert_allreduces_line_up(json_t *trace) {
    static struct span shared[CALLS + 1];
    size_t index;
    json_t *event;
    json_array_foreach(json_at(trace, "traceEvents"), index, event) {
        if (strcmp(text_at(event, "name"), "allreduce") != 0)
            continue;
        size_t number = (size_t)number_at(event, "args.number");
        assert_in_range(number, CALLS - JOURNAL_RECORDS, CALLS);
        assert_int_equal(number_at(event, "args.bytes"), 2 * sizeof(int));
        assert_string_equal(text_at(event, "args.algorithm"), "ring");
        struct span *all = &shared[number];
        struct span own = span_of(event);
        *all = (struct span){MAX(all->began_us, own.began_us),
                             all->ended_us ? MIN(all->ended_us, own.ended_us) : own.ended_us};
        assert_true(all->began_us <= all->ended_us + SLACK_US);
    }
}

static void work_then_hang(struct rank *rank) {
    int values[2] = {0};
    colld_request *requests[OVERLAPPING];
    for (int i = 0; i < CALLS; i++)
        assert_ok(colld_allreduce(rank->world, values, values, 2, COLLD_INT32, COLLD_SUM, NULL));
    for (int i = 0; i < OVERLAPPING && rank->rank != RANKS - 1; i++)
        assert_ok(colld_barrier(rank->world, &requests[i]));
    rank_step(rank);
    if (rank->rank == RANKS - 1)
        gate_await();
    else
        assert_status(colld_wait_all(requests, OVERLAPPING), COLLD_ERR_PEER_LOST, "rank 3");
}

static json_t *trace_from(int node, const char *job) {
    const struct outcome *trace =
        colldctl(drill_shared()->cluster, node, "trace", PATIENTLY, "--json", job);
    assert_string_equal(trace->err, "");
    assert_non_null(trace->json);
    return trace->json;
}

static void a_trace_has_all_nodes_before_and_after_a_failure(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    const char *name = "a \"job\"\\\x1b\xff";
    gate_shut();
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){"0112", work_then_hang, .job = name, .algorithm = "ring"});
    for (int rank = 0; rank < RANKS; rank++)
        ranks_await_step(ranks, rank, 1);

    size_t barriers = (size_t)(RANKS - 1) * OVERLAPPING;
    size_t allreduces = (size_t)RANKS * (JOURNAL_RECORDS - 1) - barriers;
    json_t *trace = trace_from(1, name);
    assert_string_equal(text_at(trace, "metadata.name"), "a \"job\"\\??");
    assert_string_equal(text_at(trace, "traceEvents.2.args.name"), "node2");
    assert_int_equal(count_events(trace, "allreduce", "done"), allreduces);
    assert_int_equal(count_events(trace, "barrier", "unfinished"), barriers);
    assert_no_track_overlaps(trace);
    assert_allreduces_line_up(trace);
    char id[32];
    snprintf(id, sizeof id, "%s", text_at(trace, "metadata.id"));

    ranks_kill(ranks, RANKS - 1);
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
    trace = trace_from(0, id);
    assert_string_equal(text_at(trace, "metadata.state"), "failed");
    assert_int_equal(count_events(trace, "allreduce", "done"), allreduces);
    assert_int_equal(count_events(trace, "barrier", "failed"), barriers);
    assert_outcome(colldctl(cluster, 2, "why", PATIENTLY, id), 0, "it has failed: rank 3 on node2");

    struct path path = folder_path(&cluster->folder, "trace.json");
    assert_outcome(colldctl(cluster, 2, "trace", PATIENTLY, "-o", path.text, id), 0,
                   "Wrote %zu calls of 4 ranks to %s", allreduces + barriers, path.text);
    json_t *saved = json_load_file(path.text, 0, NULL);
    assert_int_equal(count_events(saved, "barrier", "failed"), barriers);
    json_decref(saved);
    assert_outcome(colldctl(cluster, 2, "trace", PATIENTLY, "-o", "/dev/full", id), 1,
                   "cannot write /dev/full (No space");
}

static void call_and_die(struct rank *rank) {
    assert_ok(colld_barrier(rank->world, NULL));
    raise(SIGKILL);
}

static void only_a_users_last_failures_are_kept(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    for (int job = 0; job <= KEPT_JOBS; job++) {
        char name[16];
        snprintf(name, sizeof name, "job%d", job);
        ranks_run(cluster, (struct ranks_options){"0", call_and_die, .job = name, .doomed = 1});
        AWAIT(node_job_count(cluster, 0) == 0);
    }
    drill_assert_recovered(drill_shared());
    assert_outcome(colldctl(cluster, 0, "trace", PATIENTLY, "--json", "job0"), 1, "has no job");
    assert_string_equal(text_at(trace_from(0, "job1"), "traceEvents.2.args.algorithm"),
                        "node_local");
    assert_string_equal(text_at(trace_from(0, NULL), "metadata.name"), "job8");
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_trace_has_all_nodes_before_and_after_a_failure),
                                       DRILL_TEST(only_a_users_last_failures_are_kept)};
    drill_share((struct cluster_options){.nodes = 3, .own_hosts = true});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
