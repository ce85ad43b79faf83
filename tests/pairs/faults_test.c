/* Messages and windows when ranks leave, die or disagree. */
#include "tests/faults/kit/rogue.h"
#include "tests/pairs/places.h"

#include <poll.h>
#include <signal.h>

static uint8_t large[1 << 20];

static void leave(struct rank *rank) {
    assert_ok(colld_leave(rank->world));
    rank->world = NULL;
    rank_step(rank);
}

static colld_status receive_int(const struct rank *rank, int source, int *value) {
    return colld_recv(rank->world, value, 1, COLLD_INT32, source, 0, NULL, NULL);
}

static void what_was_sent_outlasts_its_sender(struct rank *rank) {
    int value = 5;
    if (rank->rank > 0) {
        assert_ok(colld_send(rank->world, &value, 1, COLLD_INT32, 0, 0, NULL));
        leave(rank);
        return;
    }
    for (int source = 1; source < rank->size; source++) {
        ranks_await_step(rank->ranks, source, 1);
        assert_ok(receive_int(rank, source, &value));
    }
    assert_fails(receive_int(rank, 1, &value), COLLD_ERR_PEER_LOST,
                 "recv from rank 1*: rank 1 has left");
    assert_fails(receive_int(rank, COLLD_ANY, &value), COLLD_ERR_PEER_LOST,
                 "all other ranks have left");
    assert_fails(colld_send(rank->world, large, sizeof large, COLLD_BYTE, 1, 0, NULL),
                 COLLD_ERR_PEER_LOST, "send to rank 1*: rank 1 has left");
}

/* Rank 1 leaves as soon as its own part is done, when its put may still be on its node. */
static void a_put_outlasts_its_origin(struct rank *rank) {
    colld_window *window;
    memset(large, rank->rank, sizeof large);
    assert_ok(colld_window_create(rank->world, large, sizeof large, &window));
    assert_ok(colld_fence(window));
    if (rank->rank == 1)
        assert_ok(colld_put(window, large, sizeof large, COLLD_BYTE, 0, 0));
    assert_ok(colld_window_free(window));
    assert_int_equal(large[sizeof large - 1], MAX(rank->rank, 1));
}

static void a_message_that_does_not_fit_writes_nothing(struct rank *rank) {
    int values[3] = {0};
    if (rank->rank == 0)
        assert_ok(colld_send(rank->world, (int[]){1, 2, 3}, 3, COLLD_INT32, 1, 0, NULL));
    assert_fails(colld_recv(rank->world, values, 2, COLLD_INT32, COLLD_ANY, 0, NULL, NULL),
                 COLLD_ERR_MISMATCH, "rank 0 sends 12 bytes * to rank 1 * up to 2 elements of 4");
    assert_memory_equal(values, (int[3]){0}, sizeof values);
}

static void a_deadline_ends_a_deadlock(struct rank *rank) {
    int value;
    if (rank->rank == 1)
        assert_ok(colld_set_deadline(rank->world, 20));
    assert_fails(receive_int(rank, !rank->rank, &value), COLLD_ERR_TIMEOUT,
                 "deadline of rank 1 * in a recv from rank 0");
}

/* With the library's thread started and asleep, and no further call. */
static colld_status poll_for_receive(const struct rank *rank, int source) {
    struct pollfd finished = {.events = POLLIN};
    colld_request *request;
    assert_ok(colld_completion_fd(rank->world, &finished.fd));
    assert_ok(colld_recv(rank->world, NULL, 0, COLLD_BYTE, rank->rank, 1, NULL, &request));
    assert_ok(colld_send(rank->world, NULL, 0, COLLD_BYTE, rank->rank, 1, NULL));
    assert_ok(colld_wait(request));
    nap();
    assert_ok(colld_recv(rank->world, NULL, 0, COLLD_BYTE, source, 0, NULL, &request));
    assert_int_equal(poll(&finished, 1, PROMPTLY_NS / NS_PER_MS), 1);
    return colld_wait(request);
}

static void a_deadline_reaches_the_descriptor(struct rank *rank) {
    if (rank->rank == 0) {
        assert_ok(colld_set_deadline(rank->world, 20));
        assert_fails(poll_for_receive(rank, 1), COLLD_ERR_TIMEOUT, "deadline of rank 0");
    }
    rank_meet(rank);
}

/* The receive is neither the oldest nor the newest when its source leaves. */
static void a_departure_ends_only_its_own_receive(struct rank *rank) {
    colld_request *receives[3];
    if (rank->rank == 1) {
        ranks_await_step(rank->ranks, 0, 1);
        leave(rank);
    }
    if (rank->rank != 0)
        return;
    for (int i = 0; i < 3; i++)
        assert_ok(colld_recv(rank->world, NULL, 0, COLLD_BYTE, i % 2, 0, NULL, &receives[i]));
    rank_step(rank);
    assert_fails(colld_wait(receives[1]), COLLD_ERR_PEER_LOST, "rank 1 has left");
    for (int i = 0; i < 3; i += 2) {
        assert_ok(colld_send(rank->world, NULL, 0, COLLD_BYTE, 0, 0, NULL));
        assert_ok(colld_wait(receives[i]));
    }
}

static const struct behaviour behaviours[] = {
    {"what was sent outlasts its sender", what_was_sent_outlasts_its_sender},
    {"a put outlasts its origin", a_put_outlasts_its_origin},
    {"a message that does not fit writes nothing", a_message_that_does_not_fit_writes_nothing},
    {"a deadline ends a deadlock", a_deadline_ends_a_deadlock},
    {"a deadline reaches the descriptor", a_deadline_reaches_the_descriptor},
    {"a departure ends only its own receive", a_departure_ends_only_its_own_receive},
};

/* Rank 3 leaves first, in good order. The others go on, until something befalls rank 2. */

enum fate { DIES, ABORTS, LOSES_ITS_DAEMON };

static const struct fate_row {
    const char *name;
    const char *placement;
    enum fate fate;
    colld_status status;
    const char *text;
} fates[] = {
    {"a death on one node", "0000", DIES, COLLD_ERR_PEER_LOST, "rank 2 *has died"},
    {"a death on another node", "0121", DIES, COLLD_ERR_PEER_LOST, "rank 2 *has died"},
    {"an abort", "0120", ABORTS, COLLD_ERR_ABORTED, "rank 2 *has aborted"},
    {"a lost daemon", "0120", LOSES_ITS_DAEMON, COLLD_ERR_PEER_LOST, "lost rank 2"},
};

static void meet_fate(struct rank *rank, enum fate fate) {
    int value;
    if (fate == DIES)
        raise(SIGKILL);
    else if (fate == ABORTS)
        assert_ok(colld_abort(rank->world, NULL));
    else
        kill(rank->cluster->nodes[2].pid, SIGKILL);
    assert_int_not_equal(receive_int(rank, 0, &value), COLLD_OK);
}

static void outlive_a_departure(struct rank *rank) {
    const struct fate_row *row = rank->context;
    int value = 0;
    if (rank->rank == 3) {
        leave(rank);
        return;
    }
    AWAIT(colld_check(rank->world) != COLLD_OK);
    assert_ok(colld_send(rank->world, &value, 1, COLLD_INT32, (rank->rank + 1) % 3, 0, NULL));
    assert_ok(receive_int(rank, (rank->rank + 2) % 3, &value));
    rank_step(rank);
    for (int other = 0; other < 3; other++)
        ranks_await_step(rank->ranks, other, 1);
    if (rank->rank == 2)
        meet_fate(rank, row->fate);
    else if (rank->rank == 1)
        assert_fails(receive_int(rank, COLLD_ANY, &value), row->status, "%s", row->text);
    else
        assert_fails(colld_send(rank->world, large, sizeof large, COLLD_BYTE, 1, 1, NULL),
                     row->status, "%s", row->text);
}

static void a_fault_is_heard_after_a_departure(void **state) {
    const struct fate_row *row = *state;
    struct cluster *cluster = drill_shared()->cluster;
    ranks_run(cluster, (struct ranks_options){row->placement, outlive_a_departure, row,
                                              .doomed = row->fate == DIES ? 1 << 2 : 0});
    if (row->fate == LOSES_ITS_DAEMON) {
        node_stop(cluster, 2, 0);
        node_start(cluster, 2);
    }
    drill_assert_recovered(drill_shared());
}

/* Puts in both directions until a rank dies among them. The survivors then use the same pipes. */

static colld_status put_to_all(colld_group *group, colld_window *window, uint8_t value) {
    size_t share = sizeof large / 4;
    static uint8_t data[sizeof large / 4];
    memset(data, value, share);
    for (int target = 0; target < colld_size(group); target++)
        assert_ok(colld_put(window, data, share, COLLD_BYTE, target, colld_rank(group) * share));
    return colld_fence(window);
}

static void put_until_a_rank_dies(struct rank *rank) {
    colld_window *window;
    colld_group *survivors;
    colld_status status;
    assert_ok(colld_window_create(rank->world, large, sizeof large, &window));
    assert_ok(colld_fence(window));
    rank_step(rank);
    do
        status = put_to_all(rank->world, window, 1);
    while (status == COLLD_OK);
    assert_fails(status, COLLD_ERR_PEER_LOST, "fence*rank 3 *has died");
    memset(large, 0, sizeof large);
    assert_ok(colld_shrink(rank->world, &survivors));
    assert_int_equal(colld_window_free(window), COLLD_ERR_PEER_LOST);

    assert_ok(colld_window_create(survivors, large, sizeof large, &window));
    assert_ok(colld_fence(window));
    assert_ok(put_to_all(survivors, window, 2));
    assert_ok(colld_window_free(window));
    for (size_t i = 0; i < sizeof large; i++)
        assert_int_equal(large[i], i < sizeof large / 4 * 3 ? 2 : 0);
}

static void survivors_go_on_with_a_new_window(void **state) {
    (void)state;
    for (const char *const *placement = WORDS("0000", "0120", "0012"); *placement; placement++) {
        struct ranks *ranks =
            ranks_start(drill_shared()->cluster,
                        (struct ranks_options){*placement, .body = put_until_a_rank_dies});
        for (int rank = 0; rank < 4; rank++)
            ranks_await_step(ranks, rank, 1);
        nap();
        ranks_kill(ranks, 3);
        ranks_finish(ranks);
    }
    drill_assert_recovered(drill_shared());
}

/* Rank 2 has marked the lanes as summoned to the job's pipes, and dies before it can wake them. */
static void outlive_half_a_summons(struct rank *rank) {
    if (rank->rank == 2) {
        struct rogue rogue = rogue_join(rank);
        for (uint32_t lane = 0; lane < MAX_LANES; lane++)
            hall_set_watched(rogue.hall, lane, PIPES_INDEX, true);
        rank_meet(rank);
        raise(SIGKILL);
    }
    colld_group *pair;
    assert_ok(colld_join(&rank->identity, &rank->world));
    assert_ok(colld_group_from_ranks(rank->world, (int[]){0, 1}, 2, &pair));
    rank_meet(rank);
    for (int sender = 0; sender < 2; sender++)
        assert_ok(rank->rank == sender
                      ? colld_send(pair, NULL, 0, COLLD_BYTE, !sender, 0, NULL)
                      : colld_recv(pair, NULL, 0, COLLD_BYTE, sender, 0, NULL, NULL));
    leave(rank);
}

static void a_death_in_a_summons_stops_no_other_pipe(void **state) {
    (void)state;
    drill_run(drill_shared(), (struct ranks_options){"010", outlive_half_a_summons,
                                                     .body_joins = true, .doomed = 1 << 2});
}

/* Rank 0's first pipe claims more than a ring can hold, and its second is sound. */
static void claim_an_endless_stream(struct rank *rank) {
    struct rogue rogue = rogue_join(rank);
    struct pipe_yard yard = pipe_yard(rogue.files.fds[FILE_HEAP], rogue.size, 1);
    struct news *news = &rogue.hall->lane_news[0];
    for (uint32_t number = 1; rank->rank == 0 && number <= 2; number++) {
        struct pipe *pipe = pipe_find(&yard, number);
        pipe->target_node = 1;
        pipe->written = number == 1 ? UINT64_MAX : 1;
        pipe_list(pipe, number, FOR_LANE, news);
        hall_summon(rogue.hall, 0, PIPES_INDEX, rogue.files.fds[FILE_FIRST_LANE]);
        AWAIT(news->top == 0);
    }
    if (rank->rank == 1) {
        AWAIT(rogue.hall->rank_news[0].top != 0);
        assert_int_equal(pipe_find(&yard, 1)->written, 1);
    }
    rank_meet(rank);
    heap_view_fini(&yard.view);
}

static void no_rank_makes_a_lane_send_for_ever(void **state) {
    (void)state;
    drill_run(drill_shared(),
              (struct ranks_options){"01", claim_an_endless_stream, .body_joins = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(survivors_go_on_with_a_new_window),
                                       DRILL_TEST(a_death_in_a_summons_stops_no_other_pipe),
                                       DRILL_TEST(no_rank_makes_a_lane_send_for_ever)};
    share_drill_with_two_lanes();
    return RUN_DRILL_ROWS(behaviours, holds_in_each_place) +
           RUN_DRILL_ROWS(fates, a_fault_is_heard_after_a_departure) +
           cmocka_run_group_tests(tests, NULL, NULL) + drills_stop();
}
