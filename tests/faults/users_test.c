/* One user can neither join nor look into another's job. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"

#include <stdatomic.h>

#define JOB "private-name"

static const struct workload workload = {.count = COUNT_STAGED};

/* The rank that stands for Alice's last lets the test look round before it joins, or leaves. */
static atomic_bool *may_go_on;

static void become_alice(struct rank *rank) {
    process_become(USER_ALICE);
    if (rank->context && rank->rank == 1)
        AWAIT(*may_go_on);
}

static void work_as_alice(struct rank *rank) {
    rank_step(rank);
    AWAIT(*may_go_on);
    assert_ok(workload_try(rank->world, workload));
}

static const struct row {
    const char *name;
    bool still_joining;
} rows[] = {{"while it is joining", true}, {"while it is running", false}};

static struct ranks *start_alice(const struct row *row) {
    require_root();
    const struct cluster *cluster = drill_shared()->cluster;
    may_go_on = shared_allocate(sizeof *may_go_on);
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){.placement = "01",
                                                    .job = JOB,
                                                    .before_join = become_alice,
                                                    .body = work_as_alice,
                                                    .context = row->still_joining ? row : NULL});
    AWAIT(node_job_count(cluster, 0) == 1);
    if (!row->still_joining)
        workload_await_start(ranks, "01");
    return ranks;
}

static void finish_alice(struct ranks *ranks) {
    *may_go_on = true;
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

/* The name leads to a job of the intruder's own, in which it waits alone. */
static void pose_as_rank_1(struct rank *rank) {
    process_become(USER_BOB);
    rank->identity = (colld_identity){
        JOB, 1, 2, rank->cluster->nodes[0].address, rank->identity.socket, .timeout_ms = 50};
    assert_fails(colld_join(&rank->identity, &rank->world), COLLD_ERR_TIMEOUT,
                 "rank 0 did not join in time");
}

static void work_as_bob(struct rank *rank) {
    process_become(USER_BOB);
    assert_ok(colld_join(&rank->identity, &rank->world));
    assert_ok(workload_try(rank->world, workload));
}

static void another_user_cannot_join_a_job(void **state) {
    static const char *const ways_in[] = {"0", "1", "2"};
    struct ranks *alice = start_alice(*state);
    const struct cluster *cluster = drill_shared()->cluster;
    for (size_t i = 0; i < ARRAY_LEN(ways_in); i++)
        ranks_run(cluster, (struct ranks_options){.placement = ways_in[i],
                                                  .body = pose_as_rank_1,
                                                  .body_joins = true});
    ranks_run(cluster,
              (struct ranks_options){
                  .placement = "012", .job = JOB, .body = work_as_bob, .body_joins = true});
    finish_alice(alice);
}

static void look_at_the_status(const void *may_see) {
    json_t *status = node_status(drill_shared()->cluster, 0);
    char *text = json_dumps(status, 0);
    bool visible = *(const bool *)may_see;
    assert_int_equal(strstr(text, JOB) != NULL, visible);
    assert_int_equal(json_array_size(json_object_get(status, "jobs")), visible);
    assert_int_equal(json_integer_value(json_object_get(status, "other_users_jobs")), !visible);
    free(text);
    json_decref(status);
}

static void another_user_only_counts_a_job(void **state) {
    static const struct {
        uid_t user;
        bool may_see;
    } readers[] = {{USER_BOB, false}, {USER_ALICE, true}, {USER_NOBODY, true}, {0, true}};
    struct ranks *alice = start_alice(*state);
    for (size_t i = 0; i < ARRAY_LEN(readers); i++)
        process_run_as(readers[i].user, look_at_the_status, &readers[i].may_see);
    finish_alice(alice);
}

int main(void) {
    int failures = RUN_DRILL_ROWS(rows, another_user_cannot_join_a_job);
    failures += RUN_DRILL_ROWS(rows, another_user_only_counts_a_job);
    return failures + drills_stop();
}
