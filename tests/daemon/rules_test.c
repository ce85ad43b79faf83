/* Rules that reach further than the choice of an algorithm: `in_place` and `mpi`. */
#include "tests/support/trial.h"

#include <signal.h>

static const char in_place_table[] = "colld-table 1\n"
                                     "allreduce in_place -> ring chunk=4K\n"
                                     "alltoall in_place -> inplace_swap level=flat\n"
                                     "allgather in_place=no -> ring level=flat chunk=2K\n";

static void run_in_place_and_not(struct rank *rank) {
    static const enum collective tried[] = {COLL_ALLREDUCE, COLL_ALLTOALL, COLL_ALLGATHER};
    for (size_t i = 0; i < ARRAY_LEN(tried); i++)
        for (enum in_place way = IN_PLACE_NOWHERE; way <= IN_PLACE_EVERYWHERE; way++)
            trial_run(rank, (struct trial){tried[i], .count = 5000, .in_place = way});
    /* Where the table does not ask, ranks may differ. */
    trial_run(rank, (struct trial){COLL_SCAN, .count = 9, .in_place = IN_PLACE_ON_EVEN_RANKS});
}

static json_int_t calls_of(const json_t *status, const char *collective, const char *algorithm) {
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(status, "algorithms"), index, row) {
        if (strcmp(json_string_value(json_object_get(row, "collective")), collective) == 0 &&
            strcmp(json_string_value(json_object_get(row, "algorithm")), algorithm) == 0)
            return json_integer_value(json_object_get(row, "calls"));
    }
    return 0;
}

static void calls_in_place_get_their_own_choice(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){2, .table = in_place_table});
    ranks_run(cluster, (struct ranks_options){"0101", .body = run_in_place_and_not});
    json_t *status = node_status(cluster, 0);
    assert_int_equal(calls_of(status, "allreduce", "ring"), 1);
    assert_int_equal(calls_of(status, "alltoall", "inplace_swap"), 1);
    assert_int_equal(calls_of(status, "allgather", "ring"), 1);
    json_decref(status);
}

static void differ_in_place(struct rank *rank) {
    int in = 1, out = 1;
    assert_status(colld_allreduce(rank->world, rank->rank ? &in : &out, &out, 1, COLLD_INT32,
                                  COLLD_SUM, NULL),
                  COLLD_ERR_MISMATCH, "in place");
}

static void ranks_that_differ_get_an_error(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){2, .table = in_place_table});
    ranks_run(cluster, (struct ranks_options){"00", .body = differ_in_place});
    ranks_run(cluster, (struct ranks_options){"01", .body = differ_in_place});
}

static void have_fallback(struct rank *rank) {
    rank->identity.has_fallback = true;
}

static void assert_declines_small_sums(colld_group *group) {
    int values[3] = {1, 1, 1};
    colld_request *request;
    assert_status(colld_allreduce(group, values, values, 2, COLLD_INT32, COLLD_SUM, NULL),
                  COLLD_DECLINED, "MPI");
    assert_status(colld_allreduce(colld_persistent(group), values, values, 1, COLLD_INT32,
                                  COLLD_SUM, &request),
                  COLLD_DECLINED, "MPI");
    assert_null(request);
    assert_ok(colld_allreduce(group, values, values, 3, COLLD_INT32, COLLD_SUM, NULL));
    assert_int_equal(values[0], colld_size(group));
}

static void decline_through_reloads(struct rank *rank) {
    for (int round = 0; round < 200; round++) {
        if (rank->rank == 0 && round % 20 == 10) {
            cluster_write_table(rank->cluster, "colld-table 1\nallreduce -> ring\n");
            kill(rank->cluster->nodes[0].pid, SIGHUP);
        }
        assert_declines_small_sums(rank->world);
    }
    colld_group *young;
    assert_ok(colld_group_duplicate(rank->world, &young));
    assert_declines_small_sums(young);
}

static void sum_one(struct rank *rank) {
    trial_run(rank, (struct trial){COLL_ALLREDUCE, .count = 1});
}

static void mpi_rules_hold_for_a_whole_job_with_a_fallback(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start(
        (struct cluster_options){2, .table = "colld-table 1\nallreduce bytes <= 8 -> mpi\n"});
    ranks_run(cluster, (struct ranks_options){"010", .body = sum_one});
    ranks_run(cluster, (struct ranks_options){"010", .body = decline_through_reloads,
                                              .before_join = have_fallback});
}

static void join_with_a_fallback_on_one_rank(struct rank *rank) {
    rank->identity.has_fallback = rank->rank == 1;
    assert_status(colld_join(&rank->identity, &rank->world), COLLD_ERR_MISMATCH, "their fallback");
}

static void ranks_must_agree_on_having_a_fallback(void **state) {
    (void)state;
    ranks_run_alone(
        (struct ranks_options){"01", join_with_a_fallback_on_one_rank, .body_joins = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(calls_in_place_get_their_own_choice),
        CLUSTER_TEST(ranks_that_differ_get_an_error),
        CLUSTER_TEST(mpi_rules_hold_for_a_whole_job_with_a_fallback),
        CLUSTER_TEST(ranks_must_agree_on_having_a_fallback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
