/* A user who reaches a limit of docs/daemon.md is refused at once, and another user goes on. */
#include "proto/attach.h"
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/rogue.h"
#include "tests/faults/kit/workload.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_USER_CLIENTS = 4096 };

#define TIB (UINT64_C(1) << 40)

/* Each of these takes all that it may, and returns the refusal. Nothing is given back. */

static colld_status attach_processes(struct rank *rank) {
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = files.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    struct error why;
    for (int attached = 1; attached < MAX_USER_CLIENTS; attached++)
        AWAIT(attach_connect(rank->identity.socket, &why) >= 0);
    colld_group *world;
    rank->identity.job = "one-too-many";
    return colld_join(&rank->identity, &world);
}

static colld_status make_groups(struct rank *rank) {
    colld_group *group;
    for (int groups = 1; groups < MAX_GROUPS; groups++, rank_step(rank))
        assert_ok(colld_group_duplicate(rank->world, &group));
    return colld_group_duplicate(rank->world, &group);
}

static colld_status hold_requests(struct rank *rank) {
    static colld_request *requests[MAX_REQUESTS + 1];
    colld_group *persistent = colld_persistent(rank->world);
    for (int held = 0; held < MAX_REQUESTS; held++)
        assert_ok(colld_barrier(persistent, &requests[held]));
    return colld_barrier(persistent, &requests[MAX_REQUESTS]);
}

static colld_status allocate_too_much(struct rank *rank) {
    void *memory;
    return colld_alloc(rank->world, 5 * TIB, &memory);
}

static const struct row {
    const char *name;
    colld_status (*hoard)(struct rank *rank);
    const char *refusal;
} rows[] = {
    {"attached processes", attach_processes, "a user can have 4096 processes attached"},
    {"groups", make_groups, "a user can have 16384 groups"},
    {"requests", hold_requests, "1048576"},
    {"one allocation", allocate_too_much, "5497558138880"},
};

static atomic_bool *refused;

static void become_alice(struct rank *rank) {
    (void)rank;
    process_become(USER_ALICE);
}

static void become_bob(struct rank *rank) {
    (void)rank;
    process_become(USER_BOB);
}

static void work_in_a_new_group(struct rank *rank) {
    colld_group *group;
    assert_ok(colld_group_duplicate(rank->world, &group));
    assert_ok(workload_try(group, (struct workload){COUNT_CHUNKED, true, .nonblocking = true}));
}

static void hoard_until_killed(struct rank *rank) {
    const struct row *row = rank->context;
    assert_fails(row->hoard(rank), COLLD_ERR_RESOURCE, "%s", row->refusal);
    assert_ok(colld_barrier(rank->world, NULL));
    *refused = true;
    rank_step(rank);
    for (;;)
        pause();
}

static void run_job_as(rank_fn *become) {
    ranks_run(drill_shared()->cluster, (struct ranks_options){.placement = "010",
                                                              .before_join = become,
                                                              .body = work_in_a_new_group});
}

static void a_limit_holds_for_one_user_and_while_it_is_reached(void **state) {
    require_root();
    refused = shared_allocate(sizeof *refused);
    const struct drill *drill = drill_shared();
    struct ranks *hoarder =
        ranks_start(drill->cluster, (struct ranks_options){.placement = "0",
                                                           .before_join = become_alice,
                                                           .body = hoard_until_killed,
                                                           .context = *state});
    for (unsigned step = 1; !*refused; step++)
        ranks_await_step(hoarder, 0, step);
    run_job_as(become_bob);
    ranks_kill(hoarder, 0);
    ranks_finish(hoarder);
    drill_assert_recovered(drill);
    run_job_as(become_alice);
}

/* Each rank claims a buffer at the far end of its heap of 4 TiB, which the daemon has to map. */
static void claim_far_buffers(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    struct rogue_group group = rogue_open_group(&rogue, 1);
    struct ring_entry *entry = board_entry(&group.board, group.member, 0);
    entry->signature = (struct signature){8, 1, .collective = COLL_BCAST};
    entry->buffers[SIDE_IN] = entry->buffers[SIDE_OUT] = (struct span){HEAP_BYTES - 8, 8};
    entry->stamp = entry_stamp(0, ENTRY_IN_SHARED | ENTRY_OUT_SHARED);
    rogue_summon(&rogue, &group);
    AWAIT(charter_failed_from(&group.charter) == 0);
    assert_int_equal(charter_failure(&group.charter)->status, COLLD_ERR_RESOURCE);
    assert_says(charter_failure(&group.charter)->text, "limit of 16 TiB for each user");
    rank_step(rank);
    for (;;)
        pause();
}

static void mappings_are_limited_for_each_user(void **state) {
    (void)state;
    require_root();
    struct ranks *hoarders =
        ranks_start(drill_shared()->cluster,
                    (struct ranks_options){"0000", claim_far_buffers, .before_join = become_alice,
                                           .body_joins = true});
    for (int rank = 0; rank < 4; rank++)
        ranks_await_step(hoarders, rank, 1);
    run_job_as(become_bob);
    for (int rank = 0; rank < 4; rank++)
        ranks_kill(hoarders, rank);
    ranks_finish(hoarders);
    drill_assert_recovered(drill_shared());
    run_job_as(become_alice);
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(mappings_are_limited_for_each_user)};
    int failures = RUN_DRILL_ROWS(rows, a_limit_holds_for_one_user_and_while_it_is_reached);
    return failures + cmocka_run_group_tests(tests, NULL, NULL) + drills_stop();
}
