/* A daemon that is frozen or dead keeps no command from answering. The daemons here would wait ten
 * minutes for each other, so an answer at all shows that the command has not. */
#include "tests/inspect/command.h"

#include <signal.h>

#define BRIEFLY "--timeout=1"
#define REDIAL_NS (30 * NS_PER_S)

static struct cluster *start_cluster(void) {
    gate_shut();
    return cluster_start((struct cluster_options){
        .nodes = 3, .own_hosts = true, .arguments = WORDS("--peer-timeout", "600")});
}

static void rank_2_is_late(struct rank *rank) {
    assert_ok(colld_barrier(rank->world, NULL));
    rank_step(rank);
    if (rank->rank == 2)
        gate_await();
    assert_status(colld_barrier(rank->world, NULL), COLLD_ERR_ABORTED, "colldctl");
}

static void a_frozen_daemon_is_named(void **state) {
    (void)state;
    struct cluster *cluster = start_cluster();
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){"012", rank_2_is_late, .job = "j"});
    ranks_await_step(ranks, 2, 1);
    await_why(cluster, 1, PATIENTLY, "barrier #2 has waited");
    process_freeze(cluster->nodes[2].pid);

    for (int node = 0; node < 2; node++)
        await_why(cluster, node, BRIEFLY,
                  "barrier #2 has waited * for rank 2 (on node2, whose daemon does not answer)\n"
                  "  the daemon on node2 does not answer");
    assert_outcome(colldctl(cluster, 2, "why"), 1,
                   "this node's daemon does not answer within 1 s; it is frozen, or busy");

    /* It is not asked again before it has answered, so these need not wait for it. */
    const struct outcome *status = colldctl(cluster, 0, "status", "--cluster", PATIENTLY);
    assert_says(status->out, "node1 * up *");
    assert_says(status->out, "node2  192.0.2.3:7471  does not answer");
    assert_int_equal(status->status, 1);
    const struct outcome *trace = colldctl(cluster, 0, "trace", PATIENTLY, "--json");
    assert_says(trace->err, "the ranks on node2 are left out: its daemon does not answer");
    assert_says(trace->out, "rank 1 (pid");

    AWAIT(strstr(colldctl(cluster, 1, "abort", BRIEFLY, "j")->err, "on node2 does not answer"));
    assert_int_equal(kill(cluster->nodes[2].pid, SIGCONT), 0);
    await_why(cluster, 2, PATIENTLY, "it has failed: user 0 on node1 has aborted");
    AWAIT(colldctl(cluster, 0, "status", "--cluster", PATIENTLY)->status == 0);
    gate_open();
    ranks_finish(ranks);
}

static void join_late(struct rank *rank) {
    if (rank->rank == 1)
        gate_await();
}

static void do_nothing(struct rank *rank) {
    (void)rank;
}

static void a_join_waits_for_a_frozen_root_or_node(void **state) {
    (void)state;
    struct cluster *cluster = start_cluster();
    process_freeze(cluster->nodes[0].pid);
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){"012", do_nothing, .before_join = join_late});
    await_why(cluster, 2, BRIEFLY,
              "the join has waited * for the daemon on 192.0.2.1:7471, which does not");
    assert_int_equal(kill(cluster->nodes[0].pid, SIGCONT), 0);
    await_why(cluster, 2, PATIENTLY, "for rank 1; 2 of 3");

    process_freeze(cluster->nodes[2].pid);
    gate_open();
    await_why(cluster, 1, BRIEFLY, "the join has waited * for the daemon on node2, which does not");
    assert_int_equal(kill(cluster->nodes[2].pid, SIGCONT), 0);
    ranks_finish(ranks);
}

static void stay(struct rank *rank) {
    rank_meet(rank);
    gate_await();
}

static void a_dead_daemon_is_named(void **state) {
    (void)state;
    struct cluster *cluster = start_cluster();
    struct ranks *ranks = ranks_start(cluster, (struct ranks_options){"012", .body = stay});
    for (int rank = 0; rank < 3; rank++)
        ranks_await_step(ranks, rank, 1);
    node_stop(cluster, 0, SIGKILL);
    await_why(cluster, 1, PATIENTLY, "it has failed: *node0*the daemon on node0 cannot be reached");

    /* It looks twice, and each dial is logged. */
    int dials = times_logged(cluster, 1, "cannot reach");
    uint64_t began_ns = now_ns();
    assert_outcome(colldctl(cluster, 1, "top", PATIENTLY), 0, "on node0 cannot be reached");
    assert_in_range(times_logged(cluster, 1, "cannot reach") - dials, 1,
                    1 + now_ns() / REDIAL_NS - began_ns / REDIAL_NS);
    gate_open();
    ranks_finish(ranks);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(a_frozen_daemon_is_named),
                                       CLUSTER_TEST(a_join_waits_for_a_frozen_root_or_node),
                                       CLUSTER_TEST(a_dead_daemon_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
