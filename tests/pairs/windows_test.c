/* Put, get, accumulate and fence. */
#include "tests/pairs/places.h"
#include "tests/support/dice.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

static int next_of(const struct rank *rank) {
    return (rank->rank + 1) % rank->size;
}

static colld_window *open_window(const struct rank *rank, size_t bytes, void *memory) {
    colld_window *window;
    assert_ok(colld_window_allocate(rank->world, bytes, memory, &window));
    assert_ok(colld_fence(window));
    return window;
}

/* Random epochs, which every rank also plays for all ranks on a model. A window has a zone that is
 * read, one that is accumulated into, and one that each origin puts in. They rotate. */

enum { ZONE = 20000, EPOCHS = 12, ACCESSES = 40, MOST_RANKS = 5, ZONES = 2 + MOST_RANKS };

struct drawn {
    enum { GET, ACCUMULATE, PUT } kind;
    colld_op op;
    int target;
    size_t at;
    size_t count;
    double value;
};

static struct drawn draw(int epoch, int origin, int index, int ranks) {
    static const colld_op ops[] = {COLLD_SUM, COLLD_SUM, COLLD_PRODUCT, COLLD_MAX, COLLD_REPLACE};
    struct dice dice = dice_for(epoch, origin, index);
    struct drawn drawn = {dice_roll(&dice, 3), DICE_PICK(&dice, ops), (int)dice_roll(&dice, ranks),
                          .value = 0.5 + (double)dice_roll(&dice, 1000) / 997};
    drawn.count = dice_roll(&dice, dice_one_in(&dice, 6) ? ZONE : 20);
    size_t zone = (drawn.kind == PUT ? 2 + origin : (int)drawn.kind) + epoch;
    drawn.at = zone % ZONES * ZONE + dice_roll(&dice, MIN(ZONE - drawn.count, 50) + 1);
    return drawn;
}

static double combine(colld_op op, double old, double value) {
    if (op == COLLD_REPLACE)
        return value;
    return op == COLLD_SUM ? old + value : op == COLLD_PRODUCT ? old * value : MAX(old, value);
}

static void play_on_model(double *model, int epoch, int ranks) {
    for (int i = 0; i < ranks * ACCESSES; i++) {
        struct drawn drawn = draw(epoch, i / ACCESSES, i % ACCESSES, ranks);
        double *place = model + (size_t)drawn.target * ZONES * ZONE + drawn.at;
        for (size_t k = 0; drawn.kind != GET && k < drawn.count; k++)
            place[k] = combine(drawn.kind == PUT ? COLLD_REPLACE : drawn.op, place[k],
                               drawn.value + (double)(k % 3));
    }
}

static void issue(colld_window *window, struct drawn drawn, double *data) {
    for (size_t k = 0; k < drawn.count; k++)
        data[k] = drawn.value + (double)(k % 3);
    if (drawn.kind == GET)
        assert_ok(colld_get(window, data, drawn.count, COLLD_FLOAT64, drawn.target, drawn.at));
    else if (drawn.kind == PUT)
        assert_ok(colld_put(window, data, drawn.count, COLLD_FLOAT64, drawn.target, drawn.at));
    else
        assert_ok(colld_accumulate(window, data, drawn.count, COLLD_FLOAT64, drawn.op, drawn.target,
                                   drawn.at));
}

static void epochs_give_the_bits_of_a_serial_model(struct rank *rank) {
    size_t part = (size_t)ZONES * ZONE;
    double *model = calloc(rank->size * part, sizeof *model);
    double *memory = calloc(part, sizeof *memory);
    double *buffers = malloc(sizeof(double[ACCESSES][ZONE]));
    colld_window *window;
    assert_ok(colld_window_create(rank->world, memory, part * sizeof *memory, &window));
    assert_ok(colld_fence(window));
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (int i = 0; i < ACCESSES; i++)
            issue(window, draw(epoch, rank->rank, i, rank->size), buffers + (size_t)i * ZONE);
        assert_ok(epoch + 1 < EPOCHS ? colld_fence(window) : colld_window_free(window));
        for (int i = 0; i < ACCESSES; i++) {
            struct drawn get = draw(epoch, rank->rank, i, rank->size);
            assert_true(get.kind != GET ||
                        memcmp(buffers + (size_t)i * ZONE, model + get.target * part + get.at,
                               get.count * sizeof *model) == 0);
        }
        play_on_model(model, epoch, rank->size);
    }
    assert_memory_equal(memory, model + rank->rank * part, part * sizeof *memory);
    free(model);
    free(memory);
    free(buffers);
}

/* A rank that is still in a fence must not let the next epoch's accesses in before this one's. */
static void an_early_access_waits_for_its_epoch(struct rank *rank) {
    int64_t *memory, seen, one = 1;
    colld_window *window = open_window(rank, 2 * sizeof *memory, &memory);
    for (int epoch = 0; epoch < 300; epoch++) {
        for (int target = 0; target < rank->size; target++)
            assert_ok(colld_accumulate(window, &one, 1, COLLD_INT64, COLLD_SUM, target, epoch % 2));
        assert_ok(colld_get(window, &seen, 1, COLLD_INT64, next_of(rank), (epoch + 1) % 2));
        assert_ok(colld_fence(window));
        assert_int_equal(seen, (epoch + 1) / 2 * rank->size);
    }
    assert_ok(colld_window_free(window));
}

static void data_moves_while_both_sides_compute(struct rank *rank) {
    enum { BYTES = 3 << 20 };
    volatile uint8_t *memory;
    uint8_t *data = malloc(BYTES);
    colld_window *window = open_window(rank, BYTES, &memory);
    memset(data, 9, BYTES);
    assert_ok(colld_put(window, data, BYTES, COLLD_BYTE, next_of(rank), 0));
    AWAIT(memory[BYTES - 1] == 9);
    assert_ok(colld_fence(window));
    memset(data, 0, BYTES);
    assert_ok(colld_get(window, data, BYTES, COLLD_BYTE, next_of(rank), 0));
    AWAIT(((volatile uint8_t *)data)[BYTES - 1] == 9);
    assert_ok(colld_window_free(window));
    free(data);
}

static void a_bad_access_names_both_ranks_and_writes_nothing(struct rank *rank) {
    int32_t memory[6] = {0}, ones[6] = {1, 1, 1, 1, 1, 1};
    int me = rank->rank;
    colld_window *window;
    assert_ok(colld_window_create(rank->world, me ? memory : NULL, me ? 16 : 0, &window));
    assert_int_equal(colld_window_bytes(window, 1) + colld_window_bytes(window, 0), 16);
    assert_fails(colld_put(window, ones, 1, COLLD_INT32, 1, 0), COLLD_ERR_INVALID,
                 "from rank %d to rank 1: *outside an epoch", me);
    assert_ok(colld_fence(window));
    assert_fails(colld_put(window, ones, 3, COLLD_INT32, 1, 2), COLLD_ERR_INVALID,
                 "from rank %d to rank 1: 3 elements * displacement 2 * of 16 bytes", me);
    assert_fails(colld_get(window, ones, 1, COLLD_INT32, 0, 0), COLLD_ERR_INVALID, "of 0 bytes");
    assert_fails(colld_put(window, ones, 1, COLLD_INT32, 1, SIZE_MAX / 4 + 1), COLLD_ERR_INVALID,
                 "outside");
    assert_fails(colld_put(window, ones, 1, COLLD_INT32, -1, 0), COLLD_ERR_INVALID, "not one of");
    assert_fails(colld_put(window, NULL, 1, COLLD_INT32, 1, 0), COLLD_ERR_INVALID, "NULL");
    assert_fails(colld_accumulate(window, ones, 1, COLLD_INT32, COLLD_AVERAGE, 1, 0),
                 COLLD_ERR_INVALID, "operation");
    assert_fails(colld_accumulate(window, ones, 1, COLLD_FLOAT32, COLLD_BITWISE_OR, 1, 0),
                 COLLD_ERR_INVALID, "bitwise_or is not defined for float32");
    assert_ok(colld_window_free(window));
    assert_memory_equal(memory, (int32_t[6]){0}, sizeof memory);
}

static void fences_of_different_windows_are_a_mismatch(struct rank *rank) {
    void *memory;
    colld_window *windows[] = {open_window(rank, 8, &memory), open_window(rank, 8, &memory)};
    assert_fails(colld_fence(windows[rank->rank == 1]), COLLD_ERR_MISMATCH, "fence(window 2)");
    assert_int_equal(colld_window_free(windows[0]), COLLD_ERR_MISMATCH);
    assert_int_equal(colld_window_free(windows[1]), COLLD_ERR_MISMATCH);
}

static void a_window_outlives_its_group_harmlessly(struct rank *rank) {
    colld_group *group;
    colld_window *window;
    int value = 0;
    assert_ok(colld_group_duplicate(rank->world, &group));
    assert_ok(colld_window_create(group, &value, sizeof value, &window));
    assert_ok(colld_fence(window));
    assert_ok(colld_group_free(group));
    assert_fails(colld_put(window, &value, 1, COLLD_INT32, 0, 0), COLLD_ERR_INVALID, "been freed");
    assert_fails(colld_fence(window), COLLD_ERR_INVALID, "been freed");
    assert_ok(colld_window_free(window));
}

#ifndef __SANITIZE_ADDRESS__ /* Its allocator does not survive a limit. */
/* Returns the limit that there was. */
static struct rlimit tighten_memory(void) {
    struct rlimit usual;
    getrlimit(RLIMIT_DATA, &usual);
    rlim_t tight = census_figure(getpid(), "VmData") * KIB + 4 * MIB;
    setrlimit(RLIMIT_DATA, &(struct rlimit){tight, usual.rlim_max});
    return usual;
}

static void the_stack_stands_when_memory_runs_out(struct rank *rank) {
    int64_t *memory, one = 1, made = 0;
    colld_window *window = open_window(rank, 16, &memory);
    if (rank->rank == 0) {
        struct rlimit usual = tighten_memory();
        colld_status status;
        while ((status = colld_accumulate(window, &one, 1, COLLD_INT64, COLLD_SUM, 1, 0)) ==
               COLLD_OK)
            made++;
        setrlimit(RLIMIT_DATA, &usual);
        assert_fails(status, COLLD_ERR_RESOURCE, "earlier accesses still stand");
        assert_ok(colld_put(window, &made, 1, COLLD_INT64, 1, 1));
    }
    assert_ok(colld_fence(window));
    assert_int_equal(memory[0], memory[1]);
    assert_true(rank->rank != 1 || memory[0] > 1000);
    assert_ok(colld_window_free(window));
}

/* It may have lost track of whole pipes, and a fence would wait for those for ever. */
static void a_rank_that_lost_a_packet_makes_no_window(struct rank *rank) {
    static uint8_t message[64 * KIB];
    colld_group *survivors;
    colld_window *window;
    while (rank->rank == 0 &&
           colld_send(rank->world, message, sizeof message, COLLD_BYTE, 1, 0, NULL) == COLLD_OK)
        continue;
    if (rank->rank == 1) {
        struct rlimit usual = tighten_memory();
        colld_status status = colld_barrier(rank->world, NULL);
        setrlimit(RLIMIT_DATA, &usual);
        assert_fails(status, COLLD_ERR_RESOURCE, "no memory for a message");
    }
    AWAIT(colld_check(rank->world) != COLLD_OK);
    assert_ok(colld_shrink(rank->world, &survivors));
    assert_fails(colld_window_create(survivors, NULL, 0, &window), COLLD_ERR_RESOURCE,
                 "rank 1 *no memory for a message");
    rank_meet(rank);
}

static size_t allocated_bytes(void) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static void a_target_keeps_no_room_for_past_accumulates(struct rank *rank) {
    static int8_t ones[2 << 20];
    void *memory;
    colld_window *window = open_window(rank, sizeof ones, &memory);
    size_t before = allocated_bytes();
    if (rank->rank == 0)
        assert_ok(colld_accumulate(window, ones, sizeof ones, COLLD_INT8, COLLD_SUM, 1, 0));
    for (int fences = 0; fences < 3; fences++)
        assert_ok(colld_fence(window));
    assert_true(allocated_bytes() < before + sizeof ones / 2);
    assert_ok(colld_window_free(window));
}
#endif

static const struct behaviour behaviours[] = {
    {"epochs give the bits of a serial model", epochs_give_the_bits_of_a_serial_model},
    {"an early access waits for its epoch", an_early_access_waits_for_its_epoch},
    {"data moves while both sides compute", data_moves_while_both_sides_compute},
    {"a bad access names both ranks, and writes nothing",
     a_bad_access_names_both_ranks_and_writes_nothing},
    {"fences of different windows are a mismatch", fences_of_different_windows_are_a_mismatch},
    {"a window outlives its group harmlessly", a_window_outlives_its_group_harmlessly},
#ifndef __SANITIZE_ADDRESS__
    {"the stack stands when memory runs out", the_stack_stands_when_memory_runs_out},
    {"a rank that lost a packet makes no window", a_rank_that_lost_a_packet_makes_no_window},
    {"a target keeps no room for past accumulates", a_target_keeps_no_room_for_past_accumulates},
#endif
};

int main(void) {
    share_drill_with_two_lanes();
    return RUN_DRILL_ROWS(behaviours, holds_in_each_place) + drills_stop();
}
