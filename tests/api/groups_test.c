#include "tests/api/everywhere.h"
#include "tests/faults/kit/census.h"
#include "tests/support/trial.h"

#include <unistd.h>

/* The group must be these world ranks in this order, and must work. Frees it. */
static void check_group(const struct rank *rank, colld_group *group, const int *members,
                        int count) {
    int seen[MAX_TEST_RANKS];
    assert_int_equal(colld_size(group), count);
    assert_int_equal(members[colld_rank(group)], rank->rank);
    assert_ok(colld_allgather(group, &rank->rank, seen, 1, COLLD_INT32, NULL));
    assert_memory_equal(seen, members, count * sizeof *members);

    unsigned nodes = 1U << rank->node;
    assert_ok(colld_allreduce(group, &nodes, &nodes, 1, COLLD_UINT32, COLLD_BITWISE_OR, NULL));
    assert_int_equal(colld_node_count(group), __builtin_popcount(nodes));
    assert_ok(colld_allgather(group, &rank->node, seen, 1, COLLD_INT32, NULL));
    for (int i = 0; i < count; i++) {
        assert_in_range(colld_node(group, i), 0, colld_node_count(rank->world) - 1);
        assert_int_equal(colld_node(group, i) == colld_node(rank->world, rank->rank),
                         seen[i] == rank->node);
    }
    assert_int_equal(colld_node(group, count), -1);

    struct trial trials[COLLECTIVES];
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        struct trial trial = {collective, .op = USER_MATRIX_PRODUCT, .count = 3001, .root = 1};
        trials[collective] = trial_in_way(trial, collective);
    }
    trials_run(rank, group, trials, COLLECTIVES, 1);
    assert_ok(colld_group_free(group));
}

enum { SPLIT_RANKS = 5, NO_COLOR = -1 };

static const struct split_row {
    const char *name;
    int colors[SPLIT_RANKS];
    int keys[SPLIT_RANKS];
    const char *groups[SPLIT_RANKS]; /* By color. */
} splits[] = {
    {"equal keys keep the order", {0, 1, 0, 1, 0}, {0}, {"024", "13"}},
    {"keys reverse it", {0, 0, 0, 0, 0}, {4, 3, 2, 1, 0}, {"43210"}},
    {"extreme keys", {0, 0, 0, 1, 1}, {INT_MAX, 0, INT_MIN, 7, -7}, {"210", "43"}},
    {"by node", {0, 0, 1, 0, 1}, {0}, {"013", "24"}},
    {"each rank alone", {4, 3, 2, 1, 0}, {0}, {"4", "3", "2", "1", "0"}},
    {"a negative color gets no group", {NO_COLOR, 0, NO_COLOR, 0, 0}, {0, 1, 0, 1, 0}, {"413"}},
};

static void split_world(struct rank *rank) {
    const struct split_row *row = rank->context;
    int color = row->colors[rank->rank];
    colld_group *group;
    assert_ok(colld_group_split(rank->world, color, row->keys[rank->rank], &group));
    if (color == NO_COLOR) {
        assert_null(group);
        return;
    }
    int members[SPLIT_RANKS];
    int count = 0;
    for (const char *digit = row->groups[color]; *digit; digit++)
        members[count++] = *digit - '0';
    check_group(rank, group, members, count);
}

static void split_makes_these_groups(void **state) {
    ranks_run_alone((struct ranks_options){"00101", split_world, .context = *state});
}

static colld_group *from_ranks(colld_group *parent, const int *ranks, int count) {
    colld_group *group;
    assert_ok(colld_group_from_ranks(parent, ranks, count, &group));
    return group;
}

static void only_the_listed_need_call(struct rank *rank) {
    int last = rank->size - 1;
    const int ends[] = {last, 0};
    if (rank->rank == 0 || rank->rank == last)
        check_group(rank, from_ranks(rank->world, ends, 2), ends, 2);
    colld_group *again = from_ranks(rank->world, ends, 2);
    if (rank->rank == 0 || rank->rank == last)
        check_group(rank, again, ends, 2);
    else
        assert_null(again);
    assert_null(from_ranks(rank->world, NULL, 0));

    colld_group *named[2];
    for (int turn = 0; turn < 2; turn++) {
        int name = (turn + (rank->rank == 0)) % 2;
        assert_ok(colld_group_named(rank->world, ends, 2, (uint64_t)name, &named[name]));
    }
    for (int name = 0; name < 2 && again; name++)
        check_group(rank, named[name], ends, 2);
}

static void a_group_outlives_its_parent(struct rank *rank) {
    colld_group *reversed;
    assert_ok(colld_group_split(rank->world, 0, -rank->rank, &reversed));
    colld_group *pair = from_ranks(reversed, (const int[]){0, 1}, 2);
    assert_ok(colld_group_free(reversed));
    if (pair)
        check_group(rank, pair, (const int[]){rank->size - 1, rank->size - 2}, 2);
}

/* Rank 0 is the only one to have made the groups when it starts calls on them. */
static void making_a_group_waits_for_nobody(struct rank *rank) {
    if (rank->rank > 0)
        ranks_await_step(rank->ranks, 0, 1);
    colld_group *groups[2];
    colld_request *requests[2];
    int32_t values[] = {rank->rank ? 0 : 7, rank->rank ? 0 : 8};
    for (int i = 0; i < 2; i++)
        assert_ok(colld_group_duplicate(rank->world, &groups[i]));
    for (int turn = 0; turn < 2; turn++) {
        int i = (turn + rank->rank) % 2;
        assert_ok(colld_bcast(groups[i], &values[i], 1, COLLD_INT32, 0, &requests[i]));
    }
    rank_step(rank);
    assert_ok(colld_wait_all(requests, 2));
    assert_int_equal(values[0], 7);
    assert_int_equal(values[1], 8);
}

static const struct behaviour behaviours[] = {
    {"only the listed ranks need make a group", only_the_listed_need_call},
    {"a group outlives its parent", a_group_outlives_its_parent},
    {"duplicates are distinct, and wait for nobody", making_a_group_waits_for_nobody},
};

enum { MANY_GROUPS = 10000, WARM_UP_GROUPS = 300 };

/* Under 50 bytes for each group. AddressSanitizer holds on to freed memory, and finds leaks itself.
 */
#ifdef __SANITIZE_ADDRESS__
#define GROWTH_KIB UINT32_MAX
#else
#define GROWTH_KIB 480
#endif

static void churn(const struct rank *rank, int groups) {
    for (int i = 0; i < groups; i++) {
        colld_group *group;
        rank_note(rank, "group %d", i);
        if (i % 3 == 0)
            assert_ok(colld_group_duplicate(rank->world, &group));
        else if (i % 3 == 1)
            assert_ok(colld_group_split(rank->world, rank->rank == 1, 0, &group));
        else
            group = from_ranks(rank->world, (const int[]){2, 1, 0}, 3);
        int32_t sum = i;
        assert_ok(colld_allreduce(group, &sum, &sum, 1, COLLD_INT32, COLLD_SUM, NULL));
        assert_int_equal(sum, i * colld_size(group));
        assert_ok(colld_group_free(group));
    }
    rank_meet(rank);
}

struct holdings {
    pid_t pid;
    struct census census;
    uint64_t private_kib;
};

static struct holdings holdings_of(pid_t pid) {
    return (struct holdings){pid, census_take(pid), census_figure(pid, "RssAnon")};
}

static bool has_not_grown(const struct holdings *before) {
    struct holdings now = holdings_of(before->pid);
    return now.census.descriptors <= before->census.descriptors &&
           now.census.shared_mappings <= before->census.shared_mappings &&
           now.private_kib <= before->private_kib + GROWTH_KIB;
}

static void churn_and_count(struct rank *rank) {
    churn(rank, WARM_UP_GROUPS);
    struct holdings own = holdings_of(getpid());
    struct holdings daemon = holdings_of(rank->cluster->nodes[rank->node].pid);
    rank_meet(rank);
    churn(rank, MANY_GROUPS);
    assert_true(has_not_grown(&own));
    AWAIT(has_not_grown(&daemon));
    rank_meet(rank);
}

static void ten_thousand_groups_leak_nothing(void **state) {
    (void)state;
    ranks_run_alone((struct ranks_options){"010", .body = churn_and_count});
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(ten_thousand_groups_leak_nothing)};
    return RUN_CLUSTER_ROWS(splits, split_makes_these_groups) +
           RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
