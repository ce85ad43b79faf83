/* `why` names the right rank for each kind of wait, from each of three hosts. `abort` then ends the
 * wait, which shows that it reaches each kind too. */
#include "tests/faults/kit/rogue.h"
#include "tests/inspect/command.h"

#include <signal.h>
#include <stdio.h>

#define PLACEMENT "001122"

enum { LARGE_COUNT = 1 << 20 };

static colld_status sum(colld_group *group, colld_request **request) {
    static int value;
    return colld_allreduce(group, &value, &value, 1, COLLD_INT32, COLLD_SUM, request);
}

static colld_group *group_of(const struct rank *rank, int first, int second) {
    colld_group *group;
    assert_ok(colld_group_from_ranks(rank->world, (int[]){first, second}, 2, &group));
    return group;
}

/* Each of these returns the status of the call that the abort ends, or COLLD_OK to make none. */

static colld_status one_is_stopped(struct rank *rank) {
    assert_ok(sum(rank->world, NULL));
    assert_ok(colld_bcast(rank->world, &(int){0}, 1, COLLD_INT32, 0, NULL));
    if (rank->rank == 5)
        raise(SIGSTOP);
    return sum(rank->world, NULL);
}

static colld_status two_are_late(struct rank *rank) {
    return rank->rank == 2 || rank->rank == 4 ? COLLD_OK : colld_barrier(rank->world, NULL);
}

static colld_status on_one_node(struct rank *rank) {
    colld_group *pair = group_of(rank, 2, 3);
    if (pair)
        assert_ok(sum(pair, NULL));
    return rank->rank == 2 ? sum(pair, NULL) : COLLD_OK;
}

static colld_status group_is_not_made(struct rank *rank) {
    return rank->rank == 0 ? sum(group_of(rank, 4, 0), NULL) : COLLD_OK;
}

static colld_status while_polling(struct rank *rank) {
    colld_request *request;
    bool complete = rank->rank == 1;
    colld_status status = complete ? COLLD_OK : sum(rank->world, &request);
    for (; status == COLLD_OK && !complete; nap())
        status = colld_test(request, &complete);
    return status;
}

static colld_status stopped_inside(struct rank *rank) {
    static int values[LARGE_COUNT];
    colld_request *request;
    if (rank->rank != 3)
        AWAIT(ranks_pid(rank->ranks, 3) && census_is_stopped(ranks_pid(rank->ranks, 3)));
    assert_ok(colld_allreduce(rank->world, values, values, LARGE_COUNT, COLLD_INT32, COLLD_SUM,
                              &request));
    if (rank->rank == 3)
        raise(SIGSTOP);
    return colld_wait(request);
}

/* Ranks 0, 2 and 4 each begin with the pair that the next one leaves for later. */
static colld_status in_a_cycle(struct rank *rank) {
    colld_group *pairs[] = {group_of(rank, 0, 2), group_of(rank, 2, 4), group_of(rank, 4, 0)};
    return rank->rank % 2 ? COLLD_OK : colld_barrier(pairs[rank->rank / 2], NULL);
}

static colld_status in_a_chain(struct rank *rank) {
    colld_group *pairs[] = {group_of(rank, 0, 2), group_of(rank, 2, 5)};
    return rank->rank == 0 || rank->rank == 2 ? colld_barrier(pairs[rank->rank / 2], NULL)
                                              : COLLD_OK;
}

static colld_status in_an_agreement(struct rank *rank) {
    return rank->rank == 3 ? COLLD_OK : colld_agree(rank->world, true, &(bool){false});
}

static colld_status receive(colld_group *group, int source, int tag) {
    return colld_recv(group, &(int){0}, 1, COLLD_INT32, source, tag, NULL, NULL);
}

/* The source is rank 0 of the pair. */
static colld_status for_a_message(struct rank *rank) {
    colld_group *pair = group_of(rank, 4, 1);
    return rank->rank == 1 ? receive(pair, 0, 7) : COLLD_OK;
}

static colld_status for_any_message(struct rank *rank) {
    return rank->rank == 3 ? receive(rank->world, COLLD_ANY, COLLD_ANY) : COLLD_OK;
}

static colld_status both_send_first(struct rank *rank) {
    static int values[4 * LARGE_COUNT];
    if (rank->rank != 0 && rank->rank != 5)
        return COLLD_OK;
    return colld_send(rank->world, values, ARRAY_LEN(values), COLLD_INT32, 5 - rank->rank, 1, NULL);
}

static colld_status in_a_fence(struct rank *rank) {
    static int value;
    colld_window *window;
    assert_ok(colld_window_create(rank->world, &value, sizeof value, &window));
    assert_ok(colld_fence(window));
    if (rank->rank == 4)
        gate_await();
    colld_status status = colld_fence(window);
    colld_window_free(window);
    return status;
}

static const struct row {
    const char *name;
    colld_status (*wait)(struct rank *rank);
    const char *before_pid; /* What `why` says, around the pid of: */
    int culprit;
    const char *after_pid;
} rows[] = {
    {"a stopped rank", one_is_stopped, "  allreduce #3 has waited * s for rank 5 (pid ", 5,
     " on node2, stopped); its last call was bcast #2\n"},
    {"two late ranks", two_are_late, "  barrier #1 has waited * s for rank 2 (pid ", 2,
     " on node1, *ing) and 1 more; it has made no call\n"},
    {"the path within a node", on_one_node,
     "  allreduce #2 in group ?????? has waited * s for rank 3 (pid ", 3,
     " on node1, *ing); its last call was allreduce #1 in group"},
    {"a group that a node has not made", group_is_not_made,
     "  allreduce #1 in group ?????? has waited * s for rank 4 (pid ", 4, " on node2, *ing); it"},
    {"a call that is polled", while_polling, "  allreduce #1 has waited * s for rank 1 (pid ", 1,
     " on node0, *ing); it has made no call"},
    {"a rank stopped inside the call", stopped_inside,
     "  allreduce #1 has waited * s for rank 3 (pid ", 3, " on node1, stopped); its last"},
    {"groups in a cycle", in_a_cycle, "  barrier #1 in group ?????? has waited * for rank 2 (pid ",
     2,
     " on node1); it waits in barrier #1 in group ??????, and ranks 0, 2 and 4 wait for each "
     "other in a cycle"},
    {"groups in a chain", in_a_chain,
     "for rank 2 (pid * on node1); it waits in barrier #1 in group ??????, which leads to rank 5 "
     "(pid ",
     5, " on node2, *ing); it has made no call"},
    {"an agreement", in_an_agreement, "  agree #1 has waited * s for rank 3 (pid ", 3,
     " on node1, *ing); it has made no call"},
    {"a message", for_a_message,
     "  rank 1's recv (tag 7) in group ?????? has waited * s for rank 4 (pid ", 4, " on node2, "},
    {"any message", for_any_message,
     "  rank 3's recv (any tag) has waited * s for a message from any rank\n", -1, ""},
    {"two large sends", both_send_first, "  rank 0's send (tag 1) has waited * for rank 5 (pid ", 5,
     " on node2); it waits in send (tag 1), and ranks 0 and 5 wait for each other in a cycle"},
    {"a window", in_a_fence, "  fence #? has waited * s for rank 4 (pid ", 4,
     " on node2, *ing); its last call was fence #"},
};

static void wait_until_aborted(struct rank *rank) {
    const char *says = "has aborted the job with colldctl (seen enough)";
    colld_status status = ((const struct row *)rank->context)->wait(rank);
    if (status != COLLD_OK)
        assert_status(status, COLLD_ERR_ABORTED, says);
    gate_await();
    colld_group *group;
    assert_status(colld_barrier(rank->world, NULL), COLLD_ERR_ABORTED, says);
    assert_status(colld_group_duplicate(rank->world, &group), COLLD_ERR_ABORTED, says);
    assert_status(colld_shrink(rank->world, &group), COLLD_ERR_ABORTED, says);
}

static void abort_from(int node) {
    assert_outcome(colldctl(drill_shared()->cluster, node, "abort", PATIENTLY, "--reason",
                            "seen enough", "stuck"),
                   0, "Job \"stuck\" is aborted.");
}

static void why_names_the_rank(void **state) {
    const struct row *row = *state;
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){PLACEMENT, wait_until_aborted, row, .job = "stuck"});
    char pid[16] = "";
    if (row->culprit >= 0)
        snprintf(pid, sizeof pid, "%d", ranks_pid(ranks, row->culprit));
    for (int node = 0; node < 3; node += 2)
        await_why(cluster, node, PATIENTLY, "%s%s%s", row->before_pid, pid, row->after_pid);

    json_t *report = colldctl(cluster, 1, "why", PATIENTLY, "--json", "stuck")->json;
    assert_non_null(json_at(report, "jobs.0.waits.0.text"));
    json_t *cause = json_at(report, "jobs.0.waits.0.cause");
    if (cause)
        assert_int_equal(number_at(cause, "pid"), ranks_pid(ranks, row->culprit));
    else
        assert_true(row->culprit < 0 || json_at(report, "jobs.0.waits.0.cycle.1"));

    abort_from(1);
    if (row->culprit >= 0)
        kill(ranks_pid(ranks, row->culprit), SIGCONT);
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

static void join_unless_late(struct rank *rank) {
    if (rank->rank != 1 && rank->rank != 4)
        assert_status(colld_join(&rank->identity, &rank->world), COLLD_ERR_ABORTED, "seen enough");
}

static void why_names_the_ranks_that_have_not_joined(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){PLACEMENT, join_unless_late, .body_joins = true,
                                                    .job = "stuck"});
    for (int node = 0; node < 3; node++)
        await_why(cluster, node, PATIENTLY,
                  "job \"stuck\":\n  the join has waited * s for ranks 1 and 4; 4 of 6 ranks have "
                  "joined\n");
    abort_from(2);
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

/* Two ranks in the middle of large messages, which would be over too soon, so only their journals
 * are written. */
static const struct passage {
    const char *name;
    uint8_t awaited[2]; /* By rank, with tag 3. */
    bool send_has_ended;
    int send_tag; /* Of a send that each has also started, or 0. */
    const char *says[2];
} passages[] = {
    {"a send and its receive are no cycle",
     {CALL_SEND, CALL_RECV},
     .says = {"0's send (tag 3) has waited * s, though rank 1 has come to it; its data is on",
              "1's recv (tag 3) has waited * s, though rank 0 has come to it; its data is on"}},
    {"a nonblocking exchange is no cycle",
     {CALL_RECV, CALL_RECV},
     .send_tag = 3,
     .says = {"0's recv (tag 3) has waited * s, though rank 1 has come to it; its data is on",
              "1's recv (tag 3) has waited * s, though rank 0 has come to it; its data is on"}},
    {"an exchange with other tags is one",
     {CALL_RECV, CALL_RECV},
     .send_tag = 4,
     .says = {"ranks 0 and 1 wait for each other", "ranks 0 and 1 wait for each other"}},
    {"so is one whose sends are long over",
     {CALL_RECV, CALL_RECV},
     .send_tag = 3,
     .send_has_ended = true,
     .says = {"ranks 0 and 1 wait for each other", "ranks 0 and 1 wait for each other"}},
};

static void seem_to_pass_messages(struct rank *rank) {
    const struct passage *passage = rank->context;
    struct rogue rogue = rogue_join(rank);
    struct journal *journal = hall_journals(rogue.hall, rogue.size, 1);
    uint64_t now = journal_ticks();
    if (passage->send_tag)
        journal_begin(journal, &(struct journal_record){now, passage->send_has_ended ? now : 0,
                                                        .number = passage->send_tag,
                                                        .peer = 1 - rogue.rank, .call = CALL_SEND});
    journal->awaited = (struct journal_record){now, .number = 3, .peer = 1 - rogue.rank,
                                               .call = passage->awaited[rogue.rank]};
    gate_await();
}

static void why_tells_a_passage_from_a_cycle(void **state) {
    const struct passage *passage = *state;
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){"01", seem_to_pass_messages, passage, .body_joins = true});
    for (int node = 0; node < 2; node++)
        await_why(cluster, node, PATIENTLY, "%s", passage->says[node]);
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

static void sit_idle(struct rank *rank) {
    rank_step(rank);
    gate_await();
}

static void a_job_that_makes_no_call_waits_for_nothing(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    assert_outcome(colldctl(cluster, 0, "why", PATIENTLY), 0, "no jobs on node0");
    assert_outcome(colldctl(cluster, 0, "why", PATIENTLY, "idel"), 1, "node0 has no job \"idel\"");
    gate_shut();
    struct ranks *ranks =
        ranks_start(cluster, (struct ranks_options){"012", sit_idle, .job = "idle"});
    await_why(cluster, 0, PATIENTLY, "job \"idle\":\n  no call has waited");
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(why_names_the_ranks_that_have_not_joined),

                                       DRILL_TEST(a_job_that_makes_no_call_waits_for_nothing)};
    drill_share((struct cluster_options){.nodes = 3, .own_hosts = true});
    int failures = RUN_DRILL_ROWS(rows, why_names_the_rank);
    failures += RUN_DRILL_ROWS(passages, why_tells_a_passage_from_a_cycle);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
