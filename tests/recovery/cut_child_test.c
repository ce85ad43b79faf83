/* A node votes for a shrink, is cut off, and gives up, while the others count its rank in. That
 * rank will never make the survivors' group or any child of it, so their councils must not wait for
 * it. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/survivors.h"

#include <stdatomic.h>

enum { CUT_OFF = 1, LAST_TO_VOTE = 2 };
enum { STEP_CONNECTED = 1, STEP_CALLED, STEP_DECIDED, STEP_DONE };
enum phase { PHASE_WHOLE, PHASE_CUT, PHASE_HEALED };

static _Atomic enum phase *phase;

/* The hook runs once the daemon has the call. */
static void step_once(void *context) {
    static atomic_bool has_stepped;
    if (!atomic_exchange(&has_stepped, true))
        rank_step(context);
}

static void go_on_in_a_grandchild(struct rank *rank, colld_group *survivors) {
    colld_group *child;
    colld_group *grandchild;
    bool everywhere;
    assert_ok(colld_group_duplicate(survivors, &child));
    assert_ok(colld_group_duplicate(child, &grandchild));
    assert_ok(colld_agree(child, true, &everywhere));
    assert_false(everywhere);
    survivors_expect(rank, grandchild, "02");
}

static void shrink_across_the_cut(struct rank *rank) {
    colld_group *survivors;
    assert_ok(colld_barrier(rank->world, NULL));
    rank_meet(rank);
    if (rank->rank == LAST_TO_VOTE)
        AWAIT(*phase == PHASE_CUT);
    assert_ok(colld_set_idle_hook(rank->world, step_once, rank));
    colld_status status = colld_shrink(rank->world, &survivors);
    step_once(rank);
    rank_step(rank);
    if (rank->rank == CUT_OFF) {
        assert_status(status, COLLD_ERR_PEER_LOST, "is cut off");
        ranks_await_step(rank->ranks, 0, STEP_DONE);
        return;
    }
    assert_ok(status);
    assert_int_equal(colld_size(survivors), 3);
    AWAIT(*phase == PHASE_HEALED);
    go_on_in_a_grandchild(rank, survivors);
    rank_step(rank);
}

static void children_of_the_survivors_do_not_wait_for_it(void **state) {
    (void)state;
    phase = shared_allocate(sizeof *phase);
    struct drill drill = drill_start((struct cluster_options){
        .nodes = 3, .own_hosts = true, .arguments = WORDS("--peer-timeout", "3")});
    struct ranks *ranks = ranks_start(
        drill.cluster, (struct ranks_options){.placement = "012", .body = shrink_across_the_cut});
    ranks_await_step(ranks, 0, STEP_CALLED);
    ranks_await_step(ranks, CUT_OFF, STEP_CALLED);
    drill_await_root(&drill); /* So the leader has the vote. */

    partition_both_ways(drill.cluster, "1", "02");
    *phase = PHASE_CUT;
    for (int rank = 0; rank < 3; rank++)
        ranks_await_step(ranks, rank, STEP_DECIDED);
    AWAIT(node_peer_count(drill.cluster, 0) + node_peer_count(drill.cluster, 2) == 2 &&
          node_peer_count(drill.cluster, 1) == 0);
    partitions_heal(drill.cluster);
    *phase = PHASE_HEALED;
    ranks_finish(ranks);
    drill_assert_recovered(&drill);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(children_of_the_survivors_do_not_wait_for_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
