/* Random exchanges of messages against central differences and the dot product. */
#include "tests/adjoint/verify.h"

enum { PROGRAMS = 8, ROUNDS = 3, MESSAGES = 10, SMALL = 4, LARGE = 12000, ANNOUNCED = 70000 };

/* A round reads one half of the state and writes the other, where each message has a slot. */
struct traffic {
    uint64_t seed;
    size_t slot;
};

struct message {
    int source, target;
    size_t start, count;
};

struct transfer {
    colld_request *plain;
    colld_ad_request *recorded;
    colld_envelope envelope;
    struct kept kept;
    const struct message *expected; /* By a receive. */
};

static void send_message(struct run *run, const struct message *message, int tag,
                         struct transfer *transfer) {
    void *in = run_at(run, message->start);
    transfer->kept.in = transfer->kept.out = message->start;
    if (run->ad)
        assert_ok(colld_ad_send(run->ad, in, message->count, run->type, message->target, tag,
                                run_record(run, &transfer->kept), &transfer->recorded));
    else
        assert_ok(colld_send(run->group, in, message->count, run->type, message->target, tag,
                             &transfer->plain));
    run_keep(run, &transfer->kept);
}

static void receive_message(struct run *run, size_t start, size_t room, int source, int tag,
                            bool blocks, struct transfer *transfer) {
    void *out = run_at(run, start);
    transfer->kept.in = transfer->kept.out = start;
    if (run->ad)
        assert_ok(colld_ad_recv(run->ad, out, room, run->type, source, tag, &transfer->envelope,
                                run_record(run, &transfer->kept),
                                blocks ? NULL : &transfer->recorded));
    else
        assert_ok(colld_recv(run->group, out, room, run->type, source, tag, &transfer->envelope,
                             blocks ? NULL : &transfer->plain));
}

static void complete(struct run *run, struct transfer *transfer) {
    assert_ok(run->ad ? colld_ad_wait(transfer->recorded) : colld_wait(transfer->plain));
    if (!transfer->expected)
        return;
    assert_int_equal(transfer->envelope.source, transfer->expected->source);
    assert_int_equal(transfer->envelope.count, transfer->expected->count);
    run_keep(run, &transfer->kept);
}

static void shuffle(struct dice *dice, int *order, int count) {
    for (int i = 0; i < count; i++) {
        int other = (int)dice_roll(dice, (uint64_t)i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

/* Sources overlap, messages are shorter than their receives, and each rank has its own order. */
static void run_round(struct run *run, const struct traffic *traffic, int round) {
    int rank = colld_rank(run->group);
    uint64_t size = (uint64_t)colld_size(run->group);
    size_t half = MESSAGES * traffic->slot;
    struct dice common = dice_for(traffic->seed, (uint64_t)round, 0);
    struct dice own = dice_for(traffic->seed, (uint64_t)round, 1 + (uint64_t)rank);
    struct message messages[MESSAGES];
    struct transfer transfers[2 * MESSAGES] = {0};
    int order[2 * MESSAGES], made = 0;
    for (int i = 0; i < MESSAGES; i++) {
        struct message *message = &messages[i];
        message->source = (int)dice_roll(&common, size);
        message->target = (int)dice_roll(&common, size);
        message->start = round % 2 * half + dice_roll(&common, half - traffic->slot);
        message->count = dice_roll(&common, traffic->slot + 1);
        if (message->source == rank)
            send_message(run, message, round * MESSAGES + i, &transfers[made++]);
    }
    shuffle(&own, order, MESSAGES);
    for (int i = 0; i < MESSAGES; i++) {
        const struct message *message = &messages[order[i]];
        if (message->target != rank)
            continue;
        transfers[made].expected = message;
        int source = dice_one_in(&own, 2) ? COLLD_ANY : message->source;
        receive_message(run, (round + 1) % 2 * half + order[i] * traffic->slot, traffic->slot,
                        source, round * MESSAGES + order[i], dice_one_in(&own, 3),
                        &transfers[made++]);
    }
    shuffle(&own, order, made);
    for (int i = 0; i < made; i++)
        complete(run, &transfers[order[i]]);
}

static void run_traffic(struct run *run, const void *context) {
    for (int round = 0; round < ROUNDS; round++)
        run_round(run, context, round);
}

static void random_traffic(struct rank *rank) {
    struct checker checker = checker_start(rank);
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        rank_note(rank, "program %d", (int)seed);
        struct traffic traffic = {seed, seed == 5 ? LARGE : SMALL};
        struct program program = {run_traffic, &traffic, .elements = 2 * MESSAGES * traffic.slot};
        checker_verify(&checker, &program, seed & 2 ? COLLD_FLOAT32 : COLLD_FLOAT64, seed & 1);
    }
    checker_finish(&checker);
}

/* From 256 KiB, a derivative is announced each time, and goes straight to its place. */
static void long_traffic(struct rank *rank) {
    struct checker checker = checker_start(rank);
    struct traffic traffic = {1, ANNOUNCED};
    struct program program = {run_traffic, &traffic, .elements = 2 * MESSAGES * traffic.slot};
    checker_verify(&checker, &program, COLLD_FLOAT64, true);
    checker_finish(&checker);
}

static void long_messages_are_exact(void **state) {
    (void)state;
    ranks_run_alone((struct ranks_options){"010", .body = long_traffic});
}

static void messages_are_exact_in_each_placement(void **state) {
    (void)state;
    in_each_placement(random_traffic);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(messages_are_exact_in_each_placement),
                                       CLUSTER_TEST(long_messages_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
