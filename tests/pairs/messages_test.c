/* Send and receive. */
#include "proto/pipe.h"
#include "tests/pairs/places.h"
#include "tests/support/dice.h"
#include "tests/support/numbers.h"

#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>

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

static void pour_to_next(struct rank *rank, colld_type type, size_t count) {
    size_t unit = type_bytes(type);
    uint8_t *in = malloc(count * unit + 1), *out = malloc((count + 1) * unit);
    for (size_t i = 0; i <= count; i++)
        number_write(type, out + i * unit, -1);
    for (size_t i = 0; i < count; i++)
        number_write(type, in + i * unit, i + rank->rank);
    colld_group *pouring = colld_pouring(rank->world);
    colld_request *send;
    assert_ok(colld_send(pouring, in, count, type, next_of(rank), 0, &send));
    assert_ok(colld_recv(pouring, out, count + 1, type, previous_of(rank), 0, NULL, NULL));
    assert_ok(colld_wait(send));
    for (size_t i = 0; i < count; i++)
        assert_true(number_read(type, in + i * unit) == 0 &&
                    number_read(type, out + i * unit) + 1 == i + previous_of(rank));
    assert_true(number_read(type, out + count * unit) == -1);
    free(in);
    free(out);
}

/* The single bytes make the end of the ring fall at each place in an element. */
static void messages_pour(struct rank *rank) {
    for (size_t round = 0; round < sizeof(double); round++) {
        assert_ok(colld_send(rank->world, &(char){0}, 1, COLLD_BYTE, next_of(rank), 0, NULL));
        assert_ok(
            colld_recv(rank->world, &(char){0}, 1, COLLD_BYTE, previous_of(rank), 0, NULL, NULL));
        pour_to_next(rank, COLLD_FLOAT32, round * 3);
        pour_to_next(rank, round == 1 ? COLLD_FLOAT32 : COLLD_FLOAT64,
                     RING_BYTES / sizeof(double) + 999);
    }
    assert_status(colld_send(colld_pouring(rank->world), &rank->rank, 1, COLLD_INT32, 0, 0, NULL),
                  COLLD_ERR_INVALID, "COLLD_FLOAT64 can pour");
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
    int values[4] = {0};
    colld_request *receives[4];
    for (int i = 0; i < 4; i++)
        assert_ok(colld_recv(rank->world, &values[i], 1, COLLD_INT32,
                             i % 2 ? previous_of(rank) : COLLD_ANY, i ? 0 : COLLD_ANY, NULL,
                             &receives[i]));
    assert_ok(colld_barrier(rank->world, NULL));
    for (int value = 1; value <= 4; value++)
        assert_ok(colld_send(rank->world, &value, 1, COLLD_INT32, next_of(rank), 0, NULL));
    assert_ok(colld_wait_all(receives, 4));
    assert_memory_equal(values, ((int[]){1, 2, 3, 4}), sizeof values);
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

/* One of ranks 0 and 1 starts its part and makes no further call, and the other blocks. */
static void a_large_one_moves_while_one_side_computes(struct rank *rank) {
    uint8_t *data = pattern_create(2 * MIB, rank->rank);
    for (unsigned round = 0; round < 4 && rank->rank < 2; round++) {
        colld_request *request = NULL;
        colld_request **mode = round % 2 == (unsigned)rank->rank ? &request : NULL;
        if (!mode)
            ranks_await_step(rank->ranks, !rank->rank, round + 1);
        assert_ok(rank->rank == 0
                      ? colld_send(rank->world, data, 2 * MIB, COLLD_BYTE, 1, 0, mode)
                      : colld_recv(rank->world, data, 2 * MIB, COLLD_BYTE, 0, 0, NULL, mode));
        rank_step(rank);
        ranks_await_step(rank->ranks, !rank->rank, round + 1);
        assert_ok(colld_wait(request));
        assert_pattern(data, 2 * MIB, 0);
    }
    free(data);
}

static long sleeps_of_other_threads(void) {
    struct rusage all, own;
    getrusage(RUSAGE_THREAD, &own);
    getrusage(RUSAGE_SELF, &all);
    return all.ru_nvcsw - own.ru_nvcsw;
}

static void a_small_one_wakes_no_thread(struct rank *rank) {
    enum { ROUNDS = 20 };
    long before = sleeps_of_other_threads();
    for (int round = 0, got; round < ROUNDS; round++) {
        colld_request *receive;
        assert_ok(
            colld_recv(rank->world, &got, 1, COLLD_INT32, previous_of(rank), 0, NULL, &receive));
        rank_meet(rank);
        assert_ok(colld_send(rank->world, &round, 1, COLLD_INT32, next_of(rank), 0, NULL));
        assert_ok(colld_wait(receive));
    }
    assert_in_range(sleeps_of_other_threads() - before, 0, ROUNDS / 2);
}

struct talker {
    const struct rank *rank;
    pthread_t thread;
    int tag;
    bool is_right;
};

static void *talk(void *argument) {
    struct talker *talker = argument;
    const struct rank *rank = talker->rank;
    uint8_t *in = pattern_create(300 * KIB, talker->tag);
    uint8_t *out = malloc(300 * KIB);
    for (int i = 0; i < MESSAGES && talker->is_right; i++) {
        size_t bytes = drawn_bytes(talker->tag, 0, i);
        colld_request *send;
        colld_send(rank->world, in, bytes, COLLD_BYTE, next_of(rank), talker->tag, &send);
        talker->is_right = colld_recv(rank->world, out, bytes, COLLD_BYTE, COLLD_ANY, talker->tag,
                                      NULL, NULL) == COLLD_OK &&
                           colld_wait(send) == COLLD_OK && memcmp(in, out, bytes) == 0;
    }
    free(in);
    free(out);
    return NULL;
}

static void threads_talk_at_once(struct rank *rank) {
    struct talker talkers[4];
    for (size_t i = 0; i < ARRAY_LEN(talkers); i++) {
        talkers[i] = (struct talker){rank, .tag = (int)i, .is_right = true};
        assert_int_equal(pthread_create(&talkers[i].thread, NULL, talk, &talkers[i]), 0);
    }
    for (size_t i = 0; i < ARRAY_LEN(talkers); i++) {
        pthread_join(talkers[i].thread, NULL);
        assert_true(talkers[i].is_right);
    }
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
    {"messages pour", messages_pour},
    {"tags pick, and each keeps its order", tags_pick_and_each_keeps_its_order},
    {"the oldest receive takes a message", the_oldest_receive_takes_a_message},
    {"groups keep their messages apart", groups_keep_their_messages_apart},
    {"persistent ones carry what the buffer holds", persistent_ones_carry_what_the_buffer_holds},
    {"they finish with no further call", they_finish_with_no_further_call},
    {"a large one moves while one side computes", a_large_one_moves_while_one_side_computes},
    {"a small one wakes no thread", a_small_one_wakes_no_thread},
    {"threads talk at once", threads_talk_at_once},
    {"a rank takes messages in while it waits", a_rank_takes_messages_in_while_it_waits},
    {"bad arguments start nothing", bad_arguments_start_nothing},
};

static void send_ints(const struct rank *rank, int count, int target, int tag) {
    for (int i = 0; i < count; i++)
        assert_ok(colld_send(rank->world, &i, 1, COLLD_INT32, target, tag, NULL));
}

static void receive_ints(const struct rank *rank, int count, int source, int tag) {
    for (int i = 0, got; i < count; i++) {
        assert_ok(colld_recv(rank->world, &got, 1, COLLD_INT32, source, tag, NULL, NULL));
        assert_int_equal(got, i);
    }
}

/* Rank 3 has left. Rank 0 holds many messages from rank 1, and many receives for rank 4, while it
 * hears from rank 2. If each call looked through any of those, this would take many minutes. */
static void talk_past_a_backlog(struct rank *rank) {
    enum { HELD = 60000, PASSING = 300000 };
    static colld_request *receives[HELD];
    static int values[HELD];
    if (rank->rank == 0) {
        assert_fails(colld_recv(rank->world, NULL, 0, COLLD_INT32, 3, 0, NULL, NULL),
                     COLLD_ERR_PEER_LOST, "rank 3 has left");
        receive_ints(rank, 1, 1, 2);
        for (int i = 0; i < HELD; i++)
            assert_ok(
                colld_recv(rank->world, &values[i], 1, COLLD_INT32, 4, 0, NULL, &receives[i]));
        rank_step(rank);
        receive_ints(rank, PASSING, 2, 0);
        rank_step(rank);
        assert_ok(colld_wait_all(receives, HELD));
        assert_int_equal(values[HELD - 1], HELD - 1);
        receive_ints(rank, HELD, 1, 1);
    } else if (rank->rank == 1) {
        send_ints(rank, HELD, 0, 1);
        send_ints(rank, 1, 0, 2);
    } else if (rank->rank != 3) {
        ranks_await_step(rank->ranks, 0, rank->rank == 2 ? 1 : 2);
        send_ints(rank, rank->rank == 2 ? PASSING : HELD, 0, 0);
    }
}

static void a_backlog_slows_no_other_source(void **state) {
    (void)state;
    drill_run(drill_shared(), (struct ranks_options){"00000", .body = talk_past_a_backlog});
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_backlog_slows_no_other_source)};
    share_drill_with_two_lanes();
    return RUN_DRILL_ROWS(behaviours, holds_in_each_place) +
           cmocka_run_group_tests(tests, NULL, NULL) + drills_stop();
}
