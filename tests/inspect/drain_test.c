/* A draining daemon lets its jobs finish and takes no others. status --cluster shows it. */
#include "proto/limits.h"
#include "tests/inspect/command.h"

static void work_after_the_gate(struct rank *rank) {
    rank_step(rank);
    gate_await();
    assert_ok(colld_barrier(rank->world, NULL));
}

static void last_joins_late(struct rank *rank) {
    if (rank->rank == rank->size - 1)
        gate_await();
}

/* The root is always node 1. */
static void be_refused(struct rank *rank) {
    rank->identity.root = rank->cluster->nodes[1].address;
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_REFUSED,
                 "the daemon on node1 is draining");
}

static void jobs_finish_and_no_other_starts(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *running =
        ranks_start(cluster, (struct ranks_options){"01", .body = work_after_the_gate});
    struct ranks *joining =
        ranks_start(cluster, (struct ranks_options){"011", work_after_the_gate,
                                                    .before_join = last_joins_late});
    ranks_await_step(running, 1, 1);
    AWAIT(node_job_count(cluster, 1) == 2);

    assert_outcome(colldctl(cluster, 1, "drain", "--if-idle"), 1, "has jobs");
    assert_true(json_is_false(json_at(colldctl(cluster, 1, "status", "--json")->json, "draining")));
    assert_outcome(colldctl(cluster, 1, "drain", "--timeout=0"), 1, "jobs are still running");
    assert_outcome(colldctl(cluster, 1, "status"), 0, "draining");
    ranks_run(cluster, (struct ranks_options){"1", be_refused, .body_joins = true});
    ranks_run(cluster, (struct ranks_options){"2", be_refused, .body_joins = true});

    gate_open();
    assert_outcome(colldctl(cluster, 1, "drain"), 0, "The daemon on node1 has no jobs");
    assert_int_equal(node_job_count(cluster, 1), 0);
    ranks_finish(running);
    ranks_finish(joining);
    assert_outcome(colldctl(cluster, 1, "drain", "--cancel"), 0, "takes new jobs again");
    drill_assert_recovered(drill_shared());
}

static void root_leaves_first(struct rank *rank) {
    colld_group *pair;
    assert_ok(colld_group_from_ranks(rank->world, (int[]){1, 2}, 2, &pair));
    if (!pair)
        return;
    gate_await();
    assert_ok(colld_barrier(pair, NULL));
}

static void a_root_is_needed_after_its_own_ranks_have_left(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){"012", .body = root_leaves_first});
    await_why(cluster, 1, PATIENTLY, "no call has waited");
    AWAIT(node_job_count(cluster, 0) == 0);
    assert_outcome(colldctl(cluster, 0, "drain", "--if-idle"), 1, "has jobs");
    assert_outcome(colldctl(cluster, 0, "drain", "--timeout=0"), 1, "still the root of a job");
    gate_open();
    ranks_finish(ranks);
    AWAIT(colldctl(cluster, 0, "drain", "--if-idle")->status == 0);
    assert_outcome(colldctl(cluster, 0, "drain", "--cancel"), 0, "takes new jobs again");
    drill_assert_recovered(drill_shared());
}

static void do_nothing(struct rank *rank) {
    (void)rank;
}

static void status_finds_the_peers_of_peers(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){4, .own_hosts = true});
    ranks_run(cluster, (struct ranks_options){"01", .body = do_nothing});
    ranks_run(cluster, (struct ranks_options){"12", .body = do_nothing});
    const char table[] = "colld-table 1\nallreduce -> ring\n";
    struct path path = folder_write(&cluster->folder, "t", 0600, table, strlen(table));
    assert_outcome(colldctl(cluster, 2, "table", "load", path.text), 0, "now uses");
    assert_outcome(colldctl(cluster, 2, "drain"), 0, "no jobs");

    assert_outcome(colldctl(cluster, 0, "status", "--cluster", PATIENTLY), 0,
                   "\nnode2  192.0.2.3:7471  draining     0  " COLLD_VERSION
                   " *UCX * tcp eth0  %s (*)\n",
                   path.text);
    json_t *daemons =
        json_at(colldctl(cluster, 0, "status", "--cluster", "--json", PATIENTLY)->json, "daemons");
    assert_int_equal(json_array_size(daemons), 3);
    assert_string_equal(text_at(daemons, "0.table_digest"), text_at(daemons, "1.table_digest"));
    assert_string_not_equal(text_at(daemons, "0.table_digest"), text_at(daemons, "2.table_digest"));
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(jobs_finish_and_no_other_starts),
                                       DRILL_TEST(a_root_is_needed_after_its_own_ranks_have_left),
                                       DRILL_TEST(status_finds_the_peers_of_peers)};
    drill_share((struct cluster_options){.nodes = 3, .own_hosts = true});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
