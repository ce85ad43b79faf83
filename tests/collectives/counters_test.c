/* Long jobs: a new group is made to look as if it had already run billions of calls. */
#include "client/state.h"
#include "tests/support/trial.h"

enum { CALLS = 10 };

static const struct row {
    const char *name;
    const char *placement;
    uint64_t limit;
} rows[] = {
    {"2^31 on one node", "00", UINT64_C(1) << 31},
    {"2^32 on one node", "00", UINT64_C(1) << 32},
    {"2^31 on two nodes", "01", UINT64_C(1) << 31},
    {"2^32 on two nodes", "01", UINT64_C(1) << 32},
    {"2^32 on two levels", "0101", UINT64_C(1) << 32},
};

/* The daemon needs no help: it catches up with what the members have done. */
static void preset_operations(struct group *group, uint64_t done) {
    const struct board *board = &group->actor.venue.board;
    uint32_t me = group->actor.hands.member;
    group->submitted = group->actor.finished = group->actor.opened = done;
    board->head->members[me].done = done;
    for (uint64_t number = done - RING_ENTRIES; number < done; number++)
        board_entry(board, me, number)->stamp = entry_stamp(number, 0);
    group->job->premises.hall->bell = UINT32_MAX - 2;
}

/* Chunks are counted twice: by tickets, and by each slot's progress. */
static void preset_chunks(struct group *group, uint64_t limit, bool progress_is_near) {
    const struct board *board = &group->actor.venue.board;
    uint64_t progress_per_lap = 2 * board->members + 1;
    uint64_t laps = (limit - 1) / (progress_is_near ? progress_per_lap : board->slot_count);
    group->next_ticket = laps * board->slot_count;
    for (uint32_t slot = 0; slot < board->slot_count; slot++)
        board->head->slots[slot].progress = laps * progress_per_lap;
}

static void cross_limit(const struct rank *rank, enum collective collective,
                        bool progress_is_near) {
    const struct row *row = rank->context;
    colld_group *handle;
    assert_ok(colld_group_duplicate(rank->world, &handle));
    struct group *group = handle->group;
    preset_operations(group, row->limit - CALLS / 2);
    preset_chunks(group, row->limit, progress_is_near);
    rank_meet(rank);

    for (size_t call = 0; call < CALLS; call++) {
        struct trial trial = {collective, .count = call % 3 ? 10007 : 3, .seed = call};
        trial = trial_in_way(trial, call);
        trials_run(rank, handle, &trial, 1, 1);
    }
    assert_true(group->actor.finished > row->limit);
    if (collective != COLL_BARRIER)
        assert_true(progress_is_near
                        ? group->actor.venue.board.head->slots[0].progress >= row->limit
                        : group->next_ticket > row->limit);
    assert_ok(colld_group_free(handle));
    rank_meet(rank);
}

static void cross_limits(struct rank *rank) {
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        cross_limit(rank, collective, false);
        cross_limit(rank, collective, true);
    }
}

static void calls_go_on_past_the_limit(void **state) {
    const struct row *row = *state;
    ranks_run_alone(
        (struct ranks_options){row->placement, cross_limits, row, .algorithm = "chunk=16K"});
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, calls_go_on_past_the_limit);
}
