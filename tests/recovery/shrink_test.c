/* colld_shrink gives the survivors one working group, whoever dies before it or during it. */
#include "tests/faults/kit/drill.h"
#include "tests/faults/kit/survivors.h"
#include "tests/faults/kit/workload.h"
#include "tests/support/dice.h"

#include <signal.h>
#include <unistd.h>

/* Rank r is the first on node r, so node 0 is the root and leads. */
#define PLACEMENT "01230123"
#define ALL "01234567"

enum { NODES = 4, SEEDS = 8, SHRINK_US = 3000 };

static const struct workload workload = {.count = COUNT_STAGED};

/* A victim is a rank's digit, or a letter for a daemon: A is that of node 0. */
static bool is_daemon(char victim) {
    return victim >= 'A';
}

static bool falls_with(char victim, int rank) {
    return is_daemon(victim) ? PLACEMENT[rank] - '0' == victim - 'A' : rank == victim - '0';
}

static struct members spared_by(const char *victims, size_t count) {
    struct members spared = {""};
    size_t size = 0;
    for (int rank = 0; PLACEMENT[rank]; rank++) {
        bool falls = false;
        for (size_t i = 0; i < count; i++)
            falls |= falls_with(victims[i], rank);
        if (!falls)
            spared.text[size++] = ALL[rank];
    }
    return spared;
}

static void strike(struct ranks *ranks, char victim) {
    if (is_daemon(victim))
        node_stop(drill_shared()->cluster, victim - 'A', SIGKILL);
    else
        ranks_kill(ranks, victim - '0');
}

static void await_step(const struct ranks *ranks, struct members members, unsigned step) {
    for (const char *member = members.text; *member; member++)
        ranks_await_step(ranks, *member - '0', step);
}

static void restart_daemons(void) {
    struct cluster *cluster = drill_shared()->cluster;
    for (int node = 0; node < NODES; node++)
        if (!cluster->nodes[node].pid)
            node_start(cluster, node);
}

static void finish(struct ranks *ranks) {
    ranks_finish(ranks);
    restart_daemons();
    drill_assert_recovered(drill_shared());
}

/* One death after another */

static const struct row {
    const char *name;
    const char *victims;
    bool restarts; /* A daemon is back at once, knowing nothing of the job. */
} rows[] = {
    {"a rank", "5", false},
    {"rank 0", "0", false},
    {"both ranks of the root's node", "04", false},
    {"the root's daemon", "A", false},
    {"another daemon", "C", false},
    {"the root's daemon, which is restarted", "A", true},
    {"each leader in turn", "ABC", false},
    {"all but the root, which are restarted", "DBC", true},
    {"the lowest ranks, down to one", "0123456", false},
    {"the highest ranks, down to one", "7654321", false},
    {"ranks and daemons, down to one", "1A6D5", false},
};

static void outlive_each_victim(struct rank *rank) {
    const struct row *row = rank->context;
    colld_group *group = rank->world;
    for (size_t dead = 1; dead <= strlen(row->victims); dead++) {
        colld_status status = workload_endure(rank, group, workload);
        if (falls_with(row->victims[dead - 1], rank->rank)) {
            assert_status(status, COLLD_ERR_NO_DAEMON, "");
            assert_status(colld_shrink(group, &group), COLLD_ERR_NO_DAEMON, "daemon");
            return;
        }
        assert_status(status, COLLD_ERR_PEER_LOST, "");
        group = survivors_expect(rank, group, spared_by(row->victims, dead).text);
    }
}

static void survivors_go_on_after(void **state) {
    const struct row *row = *state;
    struct ranks *ranks =
        ranks_start(drill_shared()->cluster, (struct ranks_options){.placement = PLACEMENT,
                                                                    .body = outlive_each_victim,
                                                                    .context = row});
    for (unsigned dead = 0; row->victims[dead]; dead++) {
        await_step(ranks, spared_by(row->victims, dead), dead + 1);
        strike(ranks, row->victims[dead]);
        if (row->restarts)
            restart_daemons();
    }
    finish(ranks);
}

/* Deaths during the shrink */

static const struct row ambushes[] = {
    {"a rank", "6", false},
    {"the leader's ranks", "04", false},
    {"the leader", "A", false},
    {"a follower", "C", false},
    {"the leader and the next", "AB", false},
    {"all daemons but the last", "BAC", false},
    {"ranks and daemons", "1A5D", false},
};

/* Each shrink follows the last at once, so that a death nearly always falls into one. */
static void shrink_without_pause(struct rank *rank) {
    const struct row *row = rank->context;
    struct members spared = spared_by(row->victims, strlen(row->victims));
    colld_group *group = rank->world;
    uint64_t history = 0;
    rank_meet(rank);
    while (strcmp(members_of(group).text, spared.text) != 0) {
        colld_group *old = group;
        colld_status status = colld_shrink(old, &group);
        if (status == COLLD_ERR_NO_DAEMON && !strchr(spared.text, ALL[rank->rank]))
            return;
        assert_ok(status);
        history = hash_step(history, strtoull(members_of(group).text, NULL, 10));
        if (old != rank->world)
            assert_ok(colld_group_free(old));
    }
    uint64_t highest;
    assert_ok(colld_allreduce(group, &history, &highest, 1, COLLD_UINT64, COLLD_MAX, NULL));
    assert_int_equal(history, highest);
}

static void all_see_the_same_groups_despite(void **state) {
    const struct row *row = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = dice_for(seed, 0, 0);
        struct ranks *ranks =
            ranks_start(drill_shared()->cluster,
                        (struct ranks_options){
                            .placement = PLACEMENT, .body = shrink_without_pause, .context = row});
        workload_await_start(ranks, PLACEMENT);
        for (const char *victim = row->victims; *victim; victim++) {
            usleep((useconds_t)dice_roll(&dice, SHRINK_US));
            strike(ranks, *victim);
        }
        finish(ranks);
    }
}

/* Children */

static void split_the_survivors(struct rank *rank) {
    if (workload_endure(rank, rank->world, workload) == COLLD_ERR_NO_DAEMON)
        return;
    colld_group *half;
    colld_group *survivors = survivors_expect(rank, rank->world, "123567");
    bool is_low = rank->rank < 4;
    assert_ok(colld_group_split(survivors, is_low, -rank->rank, &half));
    assert_string_equal(members_of(half).text, is_low ? "321" : "765");
    assert_ok(workload_try(half, workload));
    assert_ok(colld_group_free(survivors));
    rank_step(rank);

    if (rank->rank == 7) {
        /* The first to notice will shrink, which would abort a call that another is still in. */
        await_step(rank->ranks, members_of(half), 2);
        ranks_kill(rank->ranks, 7);
    }
    if (is_low) {
        ranks_await_step(rank->ranks, 5, 3);
        assert_ok(workload_try(half, workload));
    } else {
        assert_fails(colld_barrier(half, NULL), COLLD_ERR_PEER_LOST, "rank 7 on node3*has died");
        survivors_expect(rank, half, "65");
        rank_step(rank);
    }
}

static void children_of_survivors_work_fail_and_shrink_apart(void **state) {
    (void)state;
    struct ranks *ranks =
        ranks_start(drill_shared()->cluster,
                    (struct ranks_options){.placement = PLACEMENT, .body = split_the_survivors});
    workload_await_start(ranks, PLACEMENT);
    strike(ranks, 'A');
    finish(ranks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DRILL_TEST(children_of_survivors_work_fail_and_shrink_apart)};
    drill_share((struct cluster_options){.nodes = NODES, .own_hosts = hosts_are_named()});
    int failures = RUN_DRILL_ROWS(rows, survivors_go_on_after);
    failures += RUN_DRILL_ROWS(ambushes, all_see_the_same_groups_despite);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
