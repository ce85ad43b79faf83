/* What one user can see of another's jobs, and do to them or to the daemon. */
#include "tests/faults/kit/bystander.h"
#include "tests/faults/kit/rogue.h"
#include "tests/inspect/command.h"
#include "tests/support/dice.h"

#include <poll.h>
#include <stdio.h>

#define JOB "private-name"

enum { FLOOD = 300, UNDER_WAY = 4, TRACED_RANKS = 16, SCRIBBLES = 2 };

static void become_alice(struct rank *rank) {
    (void)rank;
    process_become(USER_ALICE);
}

static void become_bob(struct rank *rank) {
    (void)rank;
    process_become(USER_BOB);
}

static void rank_1_is_late(struct rank *rank) {
    rank_step(rank);
    if (rank->rank == 1)
        gate_await();
    assert_int_equal(colld_barrier(rank->world, NULL), *(const colld_status *)rank->context);
}

static struct ranks *start_job(rank_fn *become, const colld_status *end) {
    struct ranks *ranks =
        ranks_start(drill_shared()->cluster,
                    (struct ranks_options){"01", rank_1_is_late, end, become, .job = JOB});
    ranks_await_step(ranks, 0, 1);
    ranks_await_step(ranks, 1, 1);
    return ranks;
}

static void note_id(char id[32], uid_t user) {
    json_t *status = colldctl_as(user, drill_shared()->cluster, 1, "status", "--json")->json;
    snprintf(id, 32, "%s", text_at(status, "jobs.0.id"));
}

static void assert_bob_finds_nothing(const char *id) {
    static const char *const commands[] = {"why", "top", "trace", "abort"};
    const struct cluster *cluster = drill_shared()->cluster;
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        assert_outcome(colldctl_as(USER_BOB, cluster, 0, commands[i], PATIENTLY, JOB), 1,
                       "has no job \"" JOB "\" of yours");
        assert_outcome(colldctl_as(USER_BOB, cluster, 1, commands[i], PATIENTLY, id), 1,
                       "has no job \"%s\" of yours", id);
        const struct outcome *all = colldctl_as(USER_BOB, cluster, 1, commands[i], PATIENTLY);
        assert_null(strstr(all->out, JOB));
        assert_null(strstr(all->err, JOB));
    }
    const struct outcome *all =
        colldctl_as(USER_BOB, cluster, 2, "status", "--cluster", "--json", PATIENTLY);
    assert_int_equal(all->status, 0);
    assert_null(strstr(all->out, JOB));
}

static void only_its_owner_and_administrators_reach_a_job(void **state) {
    (void)state;
    static const colld_status aborted = COLLD_ERR_ABORTED;
    static const uid_t allowed[] = {USER_ALICE, USER_NOBODY, 0};
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *alice = start_job(become_alice, &aborted);
    char id[32];
    note_id(id, USER_ALICE);
    await_why(cluster, 1, PATIENTLY, "for rank 1");
    assert_bob_finds_nothing(id);
    for (size_t i = 0; i < ARRAY_LEN(allowed); i++)
        assert_outcome(colldctl_as(allowed[i], cluster, 1, "why", PATIENTLY, JOB), 0,
                       "barrier #1 has waited * for rank 1");
    assert_outcome(colldctl_as(USER_ALICE, cluster, 0, "drain"), 1, "only root and the daemon's");
    assert_outcome(colldctl_as(USER_ALICE, cluster, 1, "abort", PATIENTLY, JOB), 0, "aborted");
    gate_open();
    ranks_finish(alice);
    drill_assert_recovered(drill_shared());

    assert_bob_finds_nothing(id);
    assert_outcome(colldctl_as(USER_ALICE, cluster, 0, "trace", PATIENTLY, "--json"), 0, "barrier");
}

static void a_name_that_two_users_share_leads_each_to_their_own(void **state) {
    (void)state;
    static const colld_status ends[] = {COLLD_OK, COLLD_ERR_ABORTED};
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *alice = start_job(become_alice, &ends[0]);
    struct ranks *bob = start_job(become_bob, &ends[1]);
    assert_outcome(colldctl(cluster, 1, "abort", PATIENTLY, JOB), 1, "several such jobs");
    assert_outcome(colldctl_as(USER_BOB, cluster, 1, "abort", PATIENTLY, JOB), 0, "aborted");
    char id[32];
    note_id(id, USER_BOB);
    assert_outcome(colldctl_as(USER_NOBODY, cluster, 1, "abort", PATIENTLY, id), 0, "aborted");
    gate_open();
    ranks_finish(alice);
    ranks_finish(bob);
    drill_assert_recovered(drill_shared());
}

/* Half of it is anything at all, and half is calls that could be. */
static void scribble(struct journal_record *record, struct dice *dice) {
    uint64_t words[sizeof *record / sizeof(uint64_t)];
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        words[i] = dice_bits(dice) >> dice_roll(dice, 2) * dice_roll(dice, 64);
    memcpy(record, words, sizeof *record);
    if (dice_one_in(dice, 2)) {
        record->call %= CALL_KINDS;
        record->group = 0;
        record->ended *= dice_roll(dice, 2);
    }
}

static void scribble_on_the_journal(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    struct journal *journal = hall_journals(rogue.hall, rogue.size, 2) + rogue.local_rank;
    struct dice dice = dice_for(1, rogue.rank, 0);
    for (unsigned round = 0; !gate_is_open(); round++, nap()) {
        for (size_t i = 0; i<JOURNAL_RECORDS; i += round> 0 ? 61 : 1)
            scribble(&journal->records[i], &dice);
        scribble(&journal->awaited, &dice);
        journal->count = dice_bits(&dice) >> dice_roll(&dice, 64);
        journal->bytes = dice_bits(&dice);
        if (round == 0)
            rank_step(rank);
    }
}

static void garbage_in_a_journal_harms_nothing(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    gate_shut();
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){"0011", scribble_on_the_journal, .body_joins = true});
    for (int rank = 0; rank < 4; rank++)
        ranks_await_step(ranks, rank, 1);
    for (int i = 0; i < SCRIBBLES; i++) {
        assert_non_null(colldctl(cluster, i % 2, "why", "--json", PATIENTLY)->json);
        assert_non_null(colldctl(cluster, i % 2, "trace", "--json", PATIENTLY)->json);
    }
    assert_non_null(colldctl(cluster, 0, "top", "--json", PATIENTLY)->json);
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

static size_t count_answered(struct pollfd *sockets) {
    return (size_t)poll(sockets, FLOOD, 0);
}

/* Each trace is larger than a socket holds, and none is read. */
static void flood_with_traces(struct rank *rank) {
    struct pollfd sockets[FLOOD];
    struct attach_request request = {.kind = ATTACH_TRACE, .inquiry.patience_ms = MAX_PATIENCE_MS};
    struct error error;
    colld_group *alone;
    assert_ok(colld_group_from_ranks(rank->world, &rank->rank, 1, &alone));
    for (int i = 0; i < JOURNAL_RECORDS; i++)
        assert_ok(colld_barrier(alone, NULL));
    rank_meet(rank);
    for (size_t i = 0; i < FLOOD && rank->rank == 0; i++) {
        sockets[i] = (struct pollfd){attach_connect(rank->identity.socket, &error), POLLIN, 0};
        assert_int_equal(attach_notify(sockets[i].fd, &request, &error), COLLD_OK);
    }
    if (rank->rank == 0)
        AWAIT(count_answered(sockets) >= UNDER_WAY);
    rank_step(rank);
    uint64_t since_ns = now_ns();
    gate_await();
    /* A reader is given up on after ten seconds. */
    if (rank->rank == 0)
        assert_in_range(count_answered(sockets), UNDER_WAY,
                        UNDER_WAY * (1 + (now_ns() - since_ns) / (5 * NS_PER_S)));
}

static void a_flood_of_requests_keeps_only_its_user_waiting(void **state) {
    (void)state;
    const struct cluster *cluster = drill_shared()->cluster;
    char placement[TRACED_RANKS + 1] = "";
    for (int rank = 0; rank < TRACED_RANKS; rank++)
        placement[rank] = "01"[rank % 2];
    gate_shut();
    struct ranks *ranks = ranks_start(
        cluster, (struct ranks_options){placement, flood_with_traces, .before_join = become_bob});
    ranks_await_step(ranks, 0, 2);
    bystander_finish(bystander_start(cluster, "012"));
    assert_outcome(colldctl_as(USER_ALICE, cluster, 0, "why", PATIENTLY), 0, "no jobs");
    assert_outcome(colldctl(cluster, 0, "trace", PATIENTLY, "--json"), 0, "rank 15");
    gate_open();
    ranks_finish(ranks);
    drill_assert_recovered(drill_shared());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DRILL_TEST(only_its_owner_and_administrators_reach_a_job),
        DRILL_TEST(a_name_that_two_users_share_leads_each_to_their_own),
        DRILL_TEST(garbage_in_a_journal_harms_nothing),
        DRILL_TEST(a_flood_of_requests_keeps_only_its_user_waiting)};
    drill_share((struct cluster_options){.nodes = 3, .own_hosts = true});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
