/* A table is replaced while jobs run, and every rank of a group changes at the same operation. */
#include "proto/attach.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { NODES = 3, RELOADS = 1000 };
#define PLACEMENT "01201"

/* Ranks that ran different ones of these in one operation would hang or go wrong. */
static const char *const tables[] = {
    "colld-table 1\nallreduce -> ring chunk=4K\n",
    "colld-table 1\nallreduce -> rabenseifner level=flat chunk=16K\n",
    "colld-table 1\nallreduce -> recursive_doubling chunk=64K\n",
    "colld-table 1\nallreduce -> halving_allgather chunk=8K\n",
    "colld-table 1\nallreduce -> ring level=flat chunk=32K\n",
};

static colld_status load(const struct cluster *cluster, int node, const char *text,
                         struct error *result) {
    int socket = attach_connect(cluster->nodes[node].socket.text, result);
    assert_true(socket >= 0);
    attach_load_table(socket, "loaded.table", text, strlen(text), result);
    close(socket);
    return result->status;
}

static void assert_loads(const struct cluster *cluster, int node, const char *text) {
    struct error result;
    if (load(cluster, node, text, &result) != COLLD_OK)
        fail_msg("%s", result.text);
}

static json_int_t allreduces(const struct cluster *cluster, int node, const char *algorithm) {
    json_t *status = node_status(cluster, node);
    json_int_t total = 0;
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(status, "algorithms"), index, row) {
        if (strcmp(json_string_value(json_object_get(row, "collective")), "allreduce") == 0 &&
            strcmp(json_string_value(json_object_get(row, "algorithm")), algorithm) == 0)
            total += json_integer_value(json_object_get(row, "calls"));
    }
    json_decref(status);
    return total;
}

static atomic_bool *stop;

static void run_many_at_once(colld_group *group) {
    enum { REQUESTS = 24 };
    colld_request *requests[REQUESTS];
    int values[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        values[i] = i;
        assert_ok(colld_allreduce(group, &values[i], &values[i], 1, COLLD_INT32, COLLD_SUM,
                                  &requests[i]));
    }
    assert_ok(colld_wait_all(requests, REQUESTS));
    for (int i = 0; i < REQUESTS; i++)
        assert_int_equal(values[i], i * colld_size(group));
}

static void work_until_stopped(struct rank *rank) {
    colld_group *young = NULL;
    uint8_t last = false;
    for (unsigned round = 0; !last; round++) {
        last = *stop;
        if (round % 8 == 0) {
            assert_ok(colld_group_free(young));
            assert_ok(colld_group_duplicate(rank->world, &young));
        }
        struct workload workload = {COUNT_STAGED * (1 + round % 3), round & 1, round & 2, false};
        assert_ok(workload_try(rank->world, workload));
        assert_ok(workload_try(young, workload));
        run_many_at_once(rank->world);
        assert_ok(colld_allreduce(rank->world, &last, &last, 1, COLLD_UINT8, COLLD_MIN, NULL));
        rank_step(rank);
    }
}

static struct ranks *start_work(const struct cluster *cluster) {
    stop = shared_allocate(sizeof *stop);
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){.placement = PLACEMENT, .body = work_until_stopped});
    workload_await_start(ranks, PLACEMENT);
    return ranks;
}

static void finish_work(struct ranks *ranks) {
    *stop = true;
    ranks_finish(ranks);
}

static void a_thousand_reloads_change_all_ranks_together(void **state) {
    (void)state;
    static const char *const algorithms[] = {"ring", "rabenseifner", "recursive_doubling"};
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = NODES});
    struct ranks *ranks = start_work(cluster);
    for (int reload = 0; reload < RELOADS; reload++) {
        for (int node = 0; node < NODES; node++)
            assert_loads(cluster, node, tables[(reload + node) % ARRAY_LEN(tables)]);
        nap();
    }
    finish_work(ranks);
    for (size_t i = 0; i < ARRAY_LEN(algorithms); i++) {
        assert_true(allreduces(cluster, 0, algorithms[i]) > 0);
        for (int node = 1; node < NODES; node++)
            assert_int_equal(allreduces(cluster, node, algorithms[i]),
                             allreduces(cluster, 0, algorithms[i]));
    }
}

static void only_the_roots_table_counts(void **state) {
    (void)state;
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = NODES});
    struct ranks *ranks = start_work(cluster);
    assert_loads(cluster, 1, "colld-table 1\nallreduce -> swing\n");
    assert_loads(cluster, 0, tables[0]);
    AWAIT(allreduces(cluster, 1, "ring") > 0);
    finish_work(ranks);
    assert_int_equal(allreduces(cluster, 1, "swing"), 0);
}

static void rewrite_file(const struct cluster *cluster, const char *text) {
    struct path fresh = folder_write(&cluster->folder, "fresh", 0644, text, strlen(text));
    assert_int_equal(rename(fresh.text, folder_path(&cluster->folder, "table").text), 0);
    assert_int_equal(kill(cluster->nodes[0].pid, SIGHUP), 0);
}

static void sighup_rereads_the_file_and_a_bad_one_changes_nothing(void **state) {
    (void)state;
    struct cluster *cluster =
        cluster_start((struct cluster_options){.nodes = NODES, .table = tables[2]});
    struct ranks *ranks = start_work(cluster);
    rewrite_file(cluster, tables[0]);
    AWAIT(allreduces(cluster, 2, "ring") > 0);

    struct error result;
    rewrite_file(cluster, "colld-table 1\nallreduce -> rign\n");
    AWAIT(node_has_logged(cluster, 0, "the table stays as it was"));
    assert_int_equal(load(cluster, 0, "colld-table 1\n\nallreduce -> rign\n", &result),
                     COLLD_ERR_INVALID);
    assert_says(result.text, "loaded.table:3*rign");
    finish_work(ranks);

    json_int_t before = allreduces(cluster, 0, "recursive_doubling");
    finish_work(start_work(cluster));
    assert_int_equal(allreduces(cluster, 0, "recursive_doubling"), before);
}

static void load_as_alice(const void *cluster) {
    struct error result;
    assert_int_equal(load(cluster, 0, tables[0], &result), COLLD_ERR_REFUSED);
    assert_says(result.text, "only root and the daemon's user");
}

static void only_an_administrator_may_load(void **state) {
    (void)state;
    require_root();
    process_run_as(USER_ALICE, load_as_alice, cluster_start((struct cluster_options){.nodes = 1}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(a_thousand_reloads_change_all_ranks_together),
        CLUSTER_TEST(only_the_roots_table_counts),
        CLUSTER_TEST(sighup_rereads_the_file_and_a_bad_one_changes_nothing),
        CLUSTER_TEST(only_an_administrator_may_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
