/* A node may vote for a shrink, be cut off, and give up, while the others count it in. Once the
 * cut heals, no broken link tells them. Many jobs shrink without pause, so that the cut falls at
 * that instant for some. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/workload.h"

#include <stdatomic.h>

#define PLACEMENT "01"

enum { JOBS = 16 };

static atomic_bool *healed;

/* Rank 0 wins the tie. Rank 1 stays in the job even so, as a rank that is slow to end would. */
static void shrink_until_healed(struct rank *rank) {
    colld_group *group = rank->world;
    rank_meet(rank);
    for (uint8_t last = false; !last;) {
        colld_group *old = group;
        colld_status status = colld_shrink(old, &group);
        if (status == COLLD_ERR_PEER_LOST && rank->rank == 1)
            break;
        assert_ok(status);
        if (old != rank->world)
            assert_ok(colld_group_free(old));
        AWAIT(colld_size(group) > 1 || *healed);
        last = *healed;
        if (colld_allreduce(group, &last, &last, 1, COLLD_UINT8, COLLD_MIN, NULL) != COLLD_OK)
            last = false;
    }
    rank_step(rank);
    if (!group)
        ranks_await_step(rank->ranks, 0, 2);
}

static void survivors_do_not_wait_for_a_node_that_missed_the_verdict(void **state) {
    (void)state;
    healed = shared_allocate(sizeof *healed);
    const struct cluster *cluster = cluster_start((struct cluster_options){
        .nodes = 2, .own_hosts = true, .arguments = WORDS("--peer-timeout", "3")});
    struct ranks *jobs[JOBS];
    for (int job = 0; job < JOBS; job++)
        jobs[job] = ranks_start(
            cluster, (struct ranks_options){.placement = PLACEMENT, .body = shrink_until_healed});
    for (int job = 0; job < JOBS; job++)
        workload_await_start(jobs[job], PLACEMENT);

    partition_both_ways(cluster, "0", "1");
    AWAIT(node_peer_count(cluster, 0) + node_peer_count(cluster, 1) == 0);
    partitions_heal(cluster);
    *healed = true;
    for (int job = 0; job < JOBS; job++)
        ranks_finish(jobs[job]);
    AWAIT(node_job_count(cluster, 0) + node_job_count(cluster, 1) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(survivors_do_not_wait_for_a_node_that_missed_the_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
