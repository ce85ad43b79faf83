/* colld_agree gives every rank that is left the same answer. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/workload.h"
#include "tests/support/dice.h"

#include <signal.h>

enum { MANY = 300 };

static const struct workload workload = {.count = COUNT_STAGED};

static void assert_agrees(colld_group *group, bool succeeded, bool want) {
    bool everywhere = !want;
    assert_ok(colld_agree(group, succeeded, &everywhere));
    assert_int_equal(everywhere, want);
}

static const struct row {
    const char *name;
    const char *placement;
    const char *votes; /* y, n, k: is killed, l: leaves, a: aborts the group and says yes. */
    bool want;
} rows[] = {
    {"a single rank succeeds", "1", "y", true},
    {"a single rank fails", "1", "n", false},
    {"all succeed on one node", "111", "yyy", true},
    {"all succeed on three nodes", "01201", "yyyyy", true},
    {"the first fails", "01201", "nyyyy", false},
    {"the last fails", "01201", "yyyyn", false},
    {"a rank beside another is dead", "01201", "yyyky", false},
    {"a node's only rank is dead", "01201", "yykyy", false},
    {"all of the root's ranks are dead", "01201", "kyyky", false},
    {"all but one are dead", "01201", "kkykk", false},
    {"a rank has left", "01201", "ylyyy", false},
    {"all succeed in a group that has failed", "01201", "yyayy", true},
    {"one fails in a group that has failed", "01201", "nyayy", false},
};

static void vote(struct rank *rank) {
    const struct row *row = rank->context;
    char own = row->votes[rank->rank];
    rank_meet(rank);
    if (own == 'k')
        raise(SIGKILL);
    if (own == 'l')
        return;
    if (own == 'a')
        assert_ok(colld_abort(rank->world, NULL));
    assert_agrees(rank->world, own != 'n', row->want);

    bool all_are_there = !strpbrk(row->votes, "kl");
    assert_agrees(rank->world, true, all_are_there);
    if (all_are_there && !strchr(row->votes, 'a'))
        assert_ok(workload_try(rank->world, workload));
}

static void all_get_the_same_answer(void **state) {
    const struct row *row = *state;
    struct ranks_options options = {.placement = row->placement, .body = vote, .context = row};
    for (int rank = 0; row->votes[rank]; rank++)
        options.doomed |= (uint64_t)(row->votes[rank] == 'k') << rank;
    drill_run(drill_shared(), options);
}

/* In half of the rounds, one rank says no. */
static void agree_by_dice(colld_group *group, struct dice *dice) {
    int dissenter = (int)dice_roll(dice, 2 * (uint64_t)colld_size(group));
    assert_agrees(group, colld_rank(group) != dissenter, dissenter >= colld_size(group));
}

static void agree_many_times(struct rank *rank) {
    struct dice dice = dice_for(1, 0, 0);
    for (int round = 0; round < MANY; round++)
        agree_by_dice(rank->world, &dice);
}

static void agree_in_halves(struct rank *rank) {
    colld_group *half;
    bool is_odd = rank->rank % 2;
    assert_ok(colld_group_split(rank->world, is_odd, -rank->rank, &half));
    assert_agrees(half, rank->rank != 1, !is_odd);
    assert_agrees(rank->world, true, true);
    if (rank->rank != 3)
        assert_agrees(half, true, !is_odd);
}

static void agree_between_shrinks(struct rank *rank) {
    struct dice dice = dice_for(2, 0, 0);
    colld_group *group = rank->world;
    for (int round = 0; round < MANY / 10; round++) {
        colld_group *old = group;
        agree_by_dice(old, &dice);
        assert_ok(colld_shrink(old, &group));
        assert_int_equal(colld_size(group), rank->size);
        agree_by_dice(old, &dice);
        assert_ok(workload_try(group, workload));
        if (old != rank->world)
            assert_ok(colld_group_free(old));
    }
}

static void disagree_on_the_call(struct rank *rank) {
    bool everywhere;
    colld_group *all;
    assert_fails(rank->rank == 2 ? colld_shrink(rank->world, &all)
                                 : colld_agree(rank->world, true, &everywhere),
                 COLLD_ERR_MISMATCH, "some ranks called colld_agree and others colld_shrink");
    assert_ok(colld_shrink(rank->world, &all));
    assert_ok(workload_try(all, workload));
}

static void agree_while_a_request_runs(struct rank *rank) {
    static int values[COUNT_CHUNKED];
    values[COUNT_CHUNKED - 1] = 3;
    colld_request *request;
    assert_ok(colld_allreduce(rank->world, values, values, COUNT_CHUNKED, COLLD_INT32, COLLD_SUM,
                              &request));
    if (rank->rank == 0)
        assert_ok(colld_wait(request));
    assert_agrees(rank->world, true, true);
    if (rank->rank != 0)
        assert_ok(colld_wait(request));
    assert_int_equal(values[COUNT_CHUNKED - 1], 3 * rank->size);
}

/* Rank 3 stays in the job, and shares its node with rank 0. */
static void free_instead_of_agreeing(struct rank *rank) {
    colld_group *copy;
    assert_ok(colld_group_duplicate(rank->world, &copy));
    if (rank->rank == 3 || rank->rank == 2)
        assert_ok(colld_group_free(copy));
    else
        assert_agrees(copy, true, false);
    assert_ok(colld_barrier(rank->world, NULL));
}

/* Node 2 has no rank left in the pair, but it was heard, so it is not taken for cut off. */
static void outlive_the_node_that_decided(struct rank *rank) {
    colld_group *pair;
    assert_ok(colld_group_from_ranks(rank->world, (int[]){0, 2}, 2, &pair));
    if (rank->rank == 0)
        assert_agrees(pair, true, false);
    assert_ok(colld_group_free(pair));
    assert_ok(colld_barrier(rank->world, NULL));
    if (rank->node == 0)
        return;
    AWAIT(node_job_count(rank->cluster, 0) == 0);
    assert_agrees(rank->world, true, false);
}

static const struct story {
    const char *name;
    rank_fn *body;
} stories[] = {
    {"many in a row", agree_many_times},
    {"subgroups decide apart, and miss only their own ranks", agree_in_halves},
    {"between shrinks, in the old group and the new", agree_between_shrinks},
    {"an agree that meets a shrink is a mismatch", disagree_on_the_call},
    {"requests go on meanwhile", agree_while_a_request_runs},
    {"ranks that have freed the group are not waited for", free_instead_of_agreeing},
    {"a node that a subgroup has lost still counts in the world", outlive_the_node_that_decided},
};

static void on_three_nodes(void **state) {
    const struct story *story = *state;
    drill_run(drill_shared(), (struct ranks_options){.placement = "01201", .body = story->body});
}

int main(void) {
    int failures = RUN_DRILL_ROWS(rows, all_get_the_same_answer);
    failures += RUN_DRILL_ROWS(stories, on_three_nodes);
    return failures + drills_stop();
}
