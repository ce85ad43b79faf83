/* What must happen with no timer to rescue it, and what only a timer can make happen. */
#include "client/state.h"
#include "tests/api/everywhere.h"

enum { CHUNKED_COUNT = 128 << 10 };

static void add_slowly_at_the_root(const void *left, void *right, size_t count, void *is_root) {
    for (size_t i = 0; i < count; i++)
        ((int *)right)[i] += ((const int *)left)[i];
    if (*(bool *)is_root)
        nap();
}

/* Two ranks close alternate chunks, so the other can be asleep on an early one of the root's. */
static void a_slow_root_wakes_the_others(struct rank *rank) {
    static int in[CHUNKED_COUNT];
    static int out[CHUNKED_COUNT];
    bool is_root;
    colld_op add;
    rank->world->group->job->next_watch_ns = UINT64_MAX;
    assert_ok(colld_op_create(add_slowly_at_the_root, &is_root, 0, true, &add));
    for (size_t count = CHUNKED_COUNT / 4; count <= CHUNKED_COUNT; count += CHUNKED_COUNT / 4) {
        for (int root = 0; root < 2; root++) {
            is_root = rank->rank == root;
            in[count - 1] = 1;
            assert_ok(colld_reduce(rank->world, in, out, count, COLLD_INT32, add, root, NULL));
            rank_meet(rank);
            assert_true(!is_root || out[count - 1] == rank->size);
        }
    }
}

/* Rank 1 never calls. Later ranks have no deadline, and hear of rank 0's while that is away. */
static void a_deadline_passes_while_nobody_waits(struct rank *rank) {
    colld_request *request = NULL;
    if (rank->rank == 0) {
        assert_ok(colld_set_deadline(rank->world, 50));
        assert_ok(colld_barrier(rank->world, &request));
    }
    if (rank->rank == 1)
        AWAIT(charter_failed_from(group_charter(rank->world->group)) == 0);
    if (rank->rank > 1)
        assert_status(colld_barrier(rank->world, NULL), COLLD_ERR_TIMEOUT, "deadline");
    rank_meet(rank);
    if (request)
        assert_status(colld_wait(request), COLLD_ERR_TIMEOUT, "deadline");
}

static const struct behaviour behaviours[] = {
    {"a slow root wakes the others", a_slow_root_wakes_the_others},
    {"a deadline passes while nobody waits", a_deadline_passes_while_nobody_waits},
};

int main(void) {
    return RUN_CLUSTER_ROWS(behaviours, holds_in_each_placement);
}
