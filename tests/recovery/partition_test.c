/* Of the sides of a partition, at most one goes on. Each cut takes seconds to be noticed, so all
 * are made first, on clusters of their own, and judged afterwards. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/partition.h"
#include "tests/faults/kit/survivors.h"
#include "tests/faults/kit/workload.h"

enum timing {
    WHILE_CUT,     /* The smaller side shrinks at once. */
    ONCE_HEALED,   /* It waits until the others have shrunk, and the cut has healed. */
    ONCE_FINISHED, /* It also waits until they have left the job. */
};

static const struct row {
    const char *name;
    const char *placement;
    const char *winners; /* Hosts. */
    const char *losers;
    const char *survivors; /* Ranks. */
    enum timing timing;
    bool one_way; /* The losers can still hear the winners. */
} rows[] = {
    {"the larger side goes on", "0120", "01", "2", "013", WHILE_CUT, false},
    {"the larger side goes on without the root", "0121", "12", "0", "123", WHILE_CUT, false},
    {"ranks count, not hosts", "01222", "2", "01", "234", WHILE_CUT, false},
    {"a tie goes to the lowest rank", "1001", "1", "0", "03", WHILE_CUT, false},
    {"a side that cannot be heard is cut off", "0121", "12", "0", "123", WHILE_CUT, true},
    {"healing does not bring a side back", "0121", "12", "0", "123", ONCE_HEALED, false},
    {"the end of the others does not either", "0121", "12", "0", "123", ONCE_FINISHED, false},
};

static struct run {
    const struct row *row;
    struct drill drill;
    struct ranks *ranks;
    _Atomic bool *healed;
} runs[ARRAY_LEN(rows)];

enum { STEP_AT_WORK = 1, STEP_DECIDED };

static bool wins(const struct row *row, int rank) {
    return strchr(row->survivors, '0' + rank) != NULL;
}

static void await_decisions(const struct run *run, const struct ranks *ranks, bool of_winners) {
    for (int rank = 0; run->row->placement[rank]; rank++)
        if (wins(run->row, rank) == of_winners)
            ranks_await_step(ranks, rank, STEP_DECIDED);
}

static void go_on(struct rank *rank, const struct run *run) {
    colld_group *survivors = survivors_expect(rank, rank->world, run->row->survivors);
    rank_step(rank);
    if (run->row->timing == ONCE_FINISHED)
        return;
    await_decisions(run, rank->ranks, false);
    assert_ok(workload_try(survivors, (struct workload){.count = COUNT_STAGED}));
}

static void stay_behind(struct rank *rank, const struct run *run) {
    colld_group *none;
    bool everywhere;
    AWAIT(run->row->timing == WHILE_CUT || *run->healed);
    assert_fails(colld_shrink(rank->world, &none), COLLD_ERR_PEER_LOST,
                 "node%d is cut off from the larger part of the group", rank->node);
    assert_null(none);
    assert_fails(colld_agree(rank->world, true, &everywhere), COLLD_ERR_PEER_LOST, "is cut off");
    rank_step(rank);
}

static void work_until_cut(struct rank *rank) {
    const struct run *run = rank->context;
    assert_status(workload_endure(rank, rank->world, (struct workload){.count = COUNT_SMALL}),
                  COLLD_ERR_PEER_LOST, "");
    if (wins(run->row, rank->rank))
        go_on(rank, run);
    else
        stay_behind(rank, run);
}

static void cut(void **state) {
    const struct row *row = *state;
    struct run *run = &runs[row - rows];
    run->row = row;
    run->healed = shared_allocate(sizeof *run->healed);
    run->drill = drill_start((struct cluster_options){.nodes = placement_nodes(row->placement),
                                                      .own_hosts = true,
                                                      .arguments = WORDS("--peer-timeout", "3")});
    const struct cluster *cluster = run->drill.cluster;
    run->ranks = ranks_start(cluster, (struct ranks_options){.placement = row->placement,
                                                             .body = work_until_cut,
                                                             .context = run});
    workload_await_start(run->ranks, row->placement);
    (row->one_way ? partition_one_way : partition_both_ways)(cluster, row->losers, row->winners);
}

/* Both sides must have noticed, or a link that is already doomed could fail a later job. */
static void heal(const struct run *run) {
    const struct cluster *cluster = run->drill.cluster;
    for (const char *host = run->row->losers; *host; host++)
        AWAIT(node_peer_count(cluster, *host - '0') < strlen(run->row->losers));
    for (const char *host = run->row->winners; *host; host++)
        AWAIT(node_peer_count(cluster, *host - '0') < strlen(run->row->winners) &&
              (run->row->timing != ONCE_FINISHED || node_job_count(cluster, *host - '0') == 0));
    partitions_heal(cluster);
    *run->healed = true;
}

static void judge(void **state) {
    const struct row *row = *state;
    const struct run *run = &runs[row - rows];
    if (!run->ranks)
        skip();
    await_decisions(run, run->ranks, true);
    if (row->timing == WHILE_CUT)
        await_decisions(run, run->ranks, false);
    heal(run);
    ranks_finish(run->ranks);
    drill_assert_recovered(&run->drill);
}

int main(void) {
    int failures = RUN_ROWS(rows, cut);
    failures += RUN_ROWS(rows, judge);
    return failures + drills_stop();
}
