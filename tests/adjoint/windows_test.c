/* Random epochs against central differences and the dot product. */
#include "proto/collective.h"
#include "tests/adjoint/verify.h"

enum { PROGRAMS = 8, EPOCHS = 5, ACCESSES = 24, SMALL = 4, LARGE = 2100 };

/* The state is cut into zones, of which the first few are the window. In an epoch each zone has one
 * use, as the rules require, and the uses move on from epoch to epoch. So buffers lie both inside
 * the window and outside it. */
enum use { READ, ACCUMULATED, PUT_INTO, GOT_INTO, USES };
enum { WINDOW_ZONES = USES, ZONES = 2 * USES };

struct epochs {
    uint64_t seed;
    size_t slot; /* A zone has one for each access. */
};

struct epoch {
    struct run *run;
    colld_window *plain;
    colld_ad_window *recorded;
    struct kept kept;
};

enum kind { PUT, GET, SUM, REPLACE, KINDS };

static void make_access(struct epoch *epoch, enum kind kind, size_t start, size_t count, int target,
                        size_t displacement) {
    void *buffer = run_at(epoch->run, start);
    colld_type type = epoch->run->type;
    colld_op op = kind == SUM ? COLLD_SUM : COLLD_REPLACE;
#define ACCESS(name, ...)                                            \
    (epoch->recorded ? colld_ad_##name(epoch->recorded, __VA_ARGS__) \
                     : colld_##name(epoch->plain, __VA_ARGS__))
    if (kind == PUT)
        assert_ok(ACCESS(put, buffer, count, type, target, displacement));
    else if (kind == GET)
        assert_ok(ACCESS(get, buffer, count, type, target, displacement));
    else
        assert_ok(ACCESS(accumulate, buffer, count, type, op, target, displacement));
    epoch->kept.accesses[epoch->kept.access_count++] = start;
}

static void fence(struct epoch *epoch) {
    epoch->kept.is_fence = true;
    assert_ok(epoch->recorded
                  ? colld_ad_fence(epoch->recorded, run_record(epoch->run, &epoch->kept))
                  : colld_fence(epoch->plain));
    run_keep(epoch->run, &epoch->kept);
    epoch->kept = (struct kept){0};
}

/* Readers and accumulates crowd into a zone's first elements, and so overlap. */
static void make_accesses(struct epoch *epoch, const struct epochs *epochs, uint64_t number) {
    colld_group *group = epoch->run->group;
    struct dice dice = dice_for(epochs->seed, number, 0);
    size_t zone = ACCESSES * epochs->slot;
    size_t starts[USES];
    for (enum use use = 0; use < USES; use++)
        starts[use] = (use + number) % USES * zone;
    for (size_t i = 0; i < ACCESSES; i++) {
        int origin = (int)dice_roll(&dice, (uint64_t)colld_size(group));
        int target = (int)dice_roll(&dice, (uint64_t)colld_size(group));
        enum kind kind = dice_roll(&dice, KINDS);
        size_t count = dice_roll(&dice, epochs->slot + 1);
        size_t outside = dice_roll(&dice, 2) * WINDOW_ZONES * zone;
        size_t read = starts[READ] + dice_roll(&dice, epochs->slot);
        size_t crowded = starts[ACCUMULATED] + dice_roll(&dice, epochs->slot);
        if (origin != colld_rank(group))
            continue;
        if (kind == GET)
            make_access(epoch, GET, outside + starts[GOT_INTO] + i * epochs->slot, count, target,
                        read);
        else
            make_access(epoch, kind, outside + read, count, target,
                        kind == PUT ? starts[PUT_INTO] + i * epochs->slot : crowded);
    }
}

/* Epochs with one access for each pair of ranks, whose reverse can pour. */
static void make_shifts(struct epoch *epoch, const struct epochs *epochs) {
    int rank = colld_rank(epoch->run->group), size = colld_size(epoch->run->group);
    size_t slot = epochs->slot;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        make_access(epoch, kind, 1, slot, (rank + 1) % size, 2 * slot);
        if (size > 2) /* Two puts read the same elements, and two gets do not. */
            make_access(epoch, kind, kind == GET ? 4 * slot : 1, slot, (rank + 2) % size, 3 * slot);
        fence(epoch);
    }
}

static void run_epochs(struct run *run, const void *context) {
    const struct epochs *epochs = context;
    struct epoch epoch = {.run = run};
    size_t bytes = WINDOW_ZONES * ACCESSES * epochs->slot * type_bytes(run->type);
    assert_ok(run->ad ? colld_ad_window_create(run->ad, run->state, bytes, &epoch.recorded)
                      : colld_window_create(run->group, run->state, bytes, &epoch.plain));
    fence(&epoch);
    for (uint64_t number = 0; number < EPOCHS; number++) {
        make_accesses(&epoch, epochs, number % USES); /* The last repeats the first. */
        fence(&epoch);
    }
    make_shifts(&epoch, epochs);
    assert_ok(run->ad ? colld_ad_window_free(epoch.recorded) : colld_window_free(epoch.plain));
}

static void random_epochs(struct rank *rank) {
    struct checker checker = checker_start(rank);
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        rank_note(rank, "program %d", (int)seed);
        struct epochs epochs = {seed, seed == 5 ? LARGE : SMALL};
        struct program program = {run_epochs, &epochs, .elements = ZONES * ACCESSES * epochs.slot};
        checker_verify(&checker, &program, seed & 2 ? COLLD_FLOAT32 : COLLD_FLOAT64, seed & 1);
    }
    checker_finish(&checker);
}

static void epochs_are_exact_in_each_placement(void **state) {
    (void)state;
    in_each_placement(random_epochs);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(epochs_are_exact_in_each_placement)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
