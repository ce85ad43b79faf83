/* Send and receive. */
#include "proto/pipe.h"
#include "tests/pairs/places.h"
#include "tests/support/dice.h"

#include <poll.h>

static int next_of(const struct rank *rank) {
    return (rank->rank + 1) % rank->size;
}

static int previous_of(const struct rank *rank) {
    return (rank->rank + rank->size - 1) % rank->size;
}

static uint8_t *pattern_create(size_t bytes, uint64_t seed) {
    uint8_t *data = malloc(bytes + 1);
    for (size_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)(seed + i + i / 251);
    return data;
}

static void assert_pattern(const uint8_t *got, size_t bytes, uint64_t seed) {
    uint8_t *want = pattern_create(bytes, seed);
    assert_true(memcmp(got, want, bytes) == 0);
    free(want);
}

static void every_size_arrives_whole(struct rank *rank) {
    static const size_t sizes[] = {0,          1,           4097,           64 * KIB, 64 * KIB + 1,
                                   RING_BYTES, 5 * MIB + 3, RING_BYTES - 40};
    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        uint8_t *in = pattern_create(sizes[i], i + rank->rank);
        uint8_t *out = calloc(sizes[i] + 2, 1);
        colld_request *send;
        colld_envelope envelope;
        assert_ok(colld_send(rank->world, in, sizes[i], COLLD_BYTE, next_of(rank), 7, &send));
        assert_ok(colld_recv(rank->world, out, sizes[i] + 2, COLLD_BYTE, previous_of(rank), 7,
                             &envelope, NULL));
        assert_ok(colld_wait(send));
        assert_pattern(out, sizes[i], i + previous_of(rank));
        assert_int_equal(out[sizes[i]] | out[sizes[i] + 1], 0);
        assert_int_equal(envelope.count, sizes[i]);
        assert_int_equal(envelope.number, i);
        free(in);
        free(out);
    }
}

enum { MESSAGES = 60, TAGS = 3 };

static size_t drawn_bytes(int source, int target, int number) {
    struct dice dice = dice_for(source, target, number);
    return dice_roll(&dice, dice_one_in(&dice, 8) ? 300 * KIB : 200);
}

/* Everybody sends to everybody, itself too, and takes the tags from the last to the first. */
static void tags_pick_and_each_keeps_its_order(struct rank *rank) {
    size_t count = (size_t)rank->size * MESSAGES;
    colld_request **sends = calloc(count, sizeof(colld_request *));
    uint8_t *in = pattern_create(300 * KIB + MESSAGES, 0);
    uint8_t *out = malloc(300 * KIB);
    for (int i = 0; i < (int)count; i++)
        assert_ok(colld_send(rank->world, in + i / rank->size,
                             drawn_bytes(rank->rank, i % rank->size, i / rank->size), COLLD_BYTE,
                             i % rank->size, i / rank->size % TAGS, &sends[i]));
    for (int tag = TAGS - 1; tag >= 0; tag--) {
        int taken[MAX_TEST_RANKS] = {0};
        for (size_t i = 0; i < count / TAGS; i++) {
            colld_envelope got;
            assert_ok(colld_recv(rank->world, out, 300 * KIB, COLLD_BYTE, COLLD_ANY,
                                 tag == 0 ? COLLD_ANY : tag, &got, NULL));
            assert_int_equal(got.tag, tag);
            assert_int_equal(got.number, taken[got.source]++ * TAGS + tag);
            assert_int_equal(got.count, drawn_bytes(got.source, rank->rank, (int)got.number));
            assert_true(memcmp(out, in + got.number, got.count) == 0);
        }
    }
    assert_ok(colld_wait_all(sends, count));
    free(sends);
    free(in);
    free(out);
}

static void the_oldest_receive_takes_a_message(struct rank *rank) {
    int values[2] = {0};
    colld_request *receives[2];
    assert_ok(colld_recv(rank->world, &values[0], 1, COLLD_INT32, COLLD_ANY, COLLD_ANY, NULL,
                         &receives[0]));
    assert_ok(colld_recv(rank->world, &values[1], 1, COLLD_INT32, previous_of(rank), 0, NULL,
                         &receives[1]));
    for (int value = 1; value <= 2; value++)
        assert_ok(colld_send(rank->world, &value, 1, COLLD_INT32, next_of(rank), 0, NULL));
    assert_ok(colld_wait_all(receives, 2));
    assert_int_equal(values[0] * 10 + values[1], 12);
}

/* The message comes before its receiver has made the group. */
static void groups_keep_their_messages_apart(struct rank *rank) {
    colld_group *other = NULL;
    int got[2] = {0};
    if (rank->rank == 0) {
        assert_ok(colld_group_duplicate(rank->world, &other));
        assert_ok(colld_send(other, &(int){1}, 1, COLLD_INT32, 1, 0, NULL));
        assert_ok(colld_send(rank->world, &(int){2}, 1, COLLD_INT32, 1, 0, NULL));
    } else if (rank->rank == 1) {
        assert_ok(colld_recv(rank->world, &got[0], 1, COLLD_INT32, 0, 0, NULL, NULL));
        assert_ok(colld_group_duplicate(rank->world, &other));
        assert_ok(colld_recv(other, &got[1], 1, COLLD_INT32, 0, 0, NULL, NULL));
        assert_int_equal(got[0] * 10 + got[1], 21);
    }
    assert_ok(colld_barrier(rank->world, NULL));
    assert_ok(colld_group_free(other));
}

static void persistent_ones_carry_what_the_buffer_holds(struct rank *rank) {
    int in, out;
    colld_request *requests[2];
    colld_group *persistent = colld_persistent(rank->world);
    assert_ok(
        colld_recv(persistent, &out, 1, COLLD_INT32, previous_of(rank), 0, NULL, &requests[0]));
    assert_ok(colld_send(persistent, &in, 1, COLLD_INT32, next_of(rank), 0, &requests[1]));
    for (in = 0; in < 3; in++) {
        assert_ok(colld_start(requests[0]));
        assert_ok(colld_start(requests[1]));
        assert_ok(colld_wait_all(requests, 2));
        assert_int_equal(out, in);
    }
    assert_ok(colld_request_free(requests[0]));
    assert_ok(colld_request_free(requests[1]));
}

static void they_finish_with_no_further_call(struct rank *rank) {
    uint8_t *data = pattern_create(2 * MIB, rank->rank);
    colld_request *request = NULL;
    struct pollfd finished = {.events = POLLIN};
    assert_ok(colld_completion_fd(rank->world, &finished.fd));
    if (rank->rank == 0)
        assert_ok(colld_send(rank->world, data, 2 * MIB, COLLD_BYTE, 1, 0, &request));
    if (rank->rank == 1)
        assert_ok(colld_recv(rank->world, data, 2 * MIB, COLLD_BYTE, 0, 0, NULL, &request));
    if (request) {
        assert_int_equal(poll(&finished, 1, PATIENCE_NS / NS_PER_MS), 1);
        assert_pattern(data, 2 * MIB, 0);
    }
    assert_ok(colld_wait(request));
    free(data);
}

/* Rank 1 is in a collective, and must take in more than a pipe holds for rank 0 to get there. */
static void a_rank_takes_messages_in_while_it_waits(struct rank *rank) {
    enum { COUNT = 2000 };
    int value[100] = {0};
    for (value[99] = 0; rank->rank == 0 && value[99] < COUNT; value[99]++)
        assert_ok(colld_send(rank->world, value, 100, COLLD_INT32, 1, 0, NULL));
    assert_ok(colld_barrier(rank->world, NULL));
    for (int i = 0; rank->rank == 1 && i < COUNT; i++) {
        assert_ok(colld_recv(rank->world, value, 100, COLLD_INT32, 0, 0, NULL, NULL));
        assert_int_equal(value[99], i);
    }
}

static void bad_arguments_start_nothing(struct rank *rank) {
    colld_group *world = rank->world;
    int value = 0;
    assert_fails(colld_send(world, &value, 1, COLLD_INT32, COLLD_ANY, 0, NULL), COLLD_ERR_INVALID,
                 "-1 is not one of the ranks");
    assert_fails(colld_recv(world, &value, 1, COLLD_INT32, rank->size, 0, NULL, NULL),
                 COLLD_ERR_INVALID, "colld_recv on rank %d: %d is not", rank->rank, rank->size);
    assert_fails(colld_send(world, &value, 1, COLLD_INT32, 0, COLLD_ANY, NULL), COLLD_ERR_INVALID,
                 "tag -1 is negative");
    assert_fails(colld_recv(world, &value, 1, COLLD_INT32, 0, -2, NULL, NULL), COLLD_ERR_INVALID,
                 "tag -2 is negative");
    assert_fails(colld_send(world, NULL, 1, COLLD_INT32, 0, 0, NULL), COLLD_ERR_INVALID, "is NULL");
    assert_fails(colld_send(world, &value, 1, 0, 0, 0, NULL), COLLD_ERR_INVALID, "type 0");
    assert_fails(colld_send(world, &value, SIZE_MAX, COLLD_INT32, 0, 0, NULL), COLLD_ERR_INVALID,
                 "overflows");
    assert_fails(colld_send(NULL, &value, 1, COLLD_INT32, 0, 0, NULL), COLLD_ERR_INVALID, "group");
    the_oldest_receive_takes_a_message(rank);
}

static const struct behaviour behaviours[] = {
    {"every size arrives whole", every_size_arrives_whole},
    {"tags pick, and each keeps its order", tags_pick_and_each_keeps_its_order},
    {"the oldest receive takes a message", the_oldest_receive_takes_a_message},
    {"groups keep their messages apart", groups_keep_their_messages_apart},
    {"persistent ones carry what the buffer holds", persistent_ones_carry_what_the_buffer_holds},
    {"they finish with no further call", they_finish_with_no_further_call},
    {"a rank takes messages in while it waits", a_rank_takes_messages_in_while_it_waits},
    {"bad arguments start nothing", bad_arguments_start_nothing},
};

int main(void) {
    share_drill_with_two_lanes();
    return RUN_DRILL_ROWS(behaviours, holds_in_each_place) + drills_stop();
}
