/* A wait that passes --long-wait is logged once, in the words of `why`. */
#include "tests/inspect/command.h"

#include <stdio.h>

/* Longer than the threshold and the turn of every node, and so than any repeat would take. */
enum { WATCHED_US = 2500 * 1000 };

static void rank_1_is_late(struct rank *rank) {
    if (rank->rank == 1)
        gate_await();
    assert_ok(colld_barrier(rank->world, NULL));
}

static void rank_2_joins_late(struct rank *rank) {
    if (rank->rank == 2)
        gate_await();
}

static void long_waits_are_logged_once(void **state) {
    (void)state;
    const struct cluster *cluster = cluster_start((struct cluster_options){
        .nodes = 3, .own_hosts = true, .arguments = WORDS("--long-wait", "1", "--quiet")});
    gate_shut();
    struct ranks *late = ranks_start(
        cluster, (struct ranks_options){"0122", rank_1_is_late, .job = "two\nlines\x1b[2J"});
    struct ranks *joining =
        ranks_start(cluster, (struct ranks_options){"012", rank_1_is_late, .job = "joining",
                                                    .before_join = rank_2_joins_late});
    char line[128];
    snprintf(line, sizeof line, " s for rank 1 (pid %d on node1, ", ranks_pid(late, 1));
    AWAIT(node_has_logged(cluster, 0, line) || node_has_logged(cluster, 2, line));
    AWAIT(node_has_logged(cluster, 0, " s for rank 2; 2 of 3 ranks have joined\n"));
    usleep(WATCHED_US);

    /* Two nodes may both come to it, if the first is held up for longer than its turn. */
    const char *start = "colld: warning: job \"two?lines?[2J\": barrier #1 has waited ";
    assert_in_range(times_logged(cluster, 0, start) + times_logged(cluster, 2, start), 1, 2);
    for (int node = 0; node < 3; node++)
        assert_in_range(times_logged(cluster, node, "barrier"), 0, node != 1);
    assert_int_equal(times_logged(cluster, 0, "job \"joining\": the join has waited "), 1);
    gate_open();
    ranks_finish(late);
    ranks_finish(joining);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(long_waits_are_logged_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
