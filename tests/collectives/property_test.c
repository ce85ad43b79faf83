/* Random jobs of random calls against the model. COLLD_TEST_SEED is the first job's seed, and each
 * later job takes the next. COLLD_TEST_CASES is the number of calls. */
#include "client/state.h"
#include "colls/algorithms/catalogue.h"
#include "tests/support/arithmetic.h"
#include "tests/support/dice.h"
#include "tests/support/trial.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_CASES = 2000,
    CASES_PER_JOB = 25,
    MOST_RANKS = 9,
    MOST_NODES = 6,
    MOST_LANES = 3,
    MOST_CHUNKS = 24, /* Enough to use each slot thrice. */
};

/* Ranks wait, stage and wake each other differently on each kind of machine. */
enum cores { CORES_AS_THEY_ARE, CORES_TO_SPARE, CORES_TOO_FEW, CORES_ONLY_ONE, CORES_KINDS };

typedef char letters[MOST_RANKS + 1];

struct drawn_job {
    uint64_t seed;
    size_t cases;
    int lanes;
    enum cores cores;
    letters placement;
    bool splits;
    enum family family;
    size_t chunk_bytes;
    char algorithm[128];
    struct trial trials[CASES_PER_JOB];
    letters ways[CASES_PER_JOB][4];
};

static void draw_placement(struct dice *dice, char *placement) {
    int ranks = 1 + (int)dice_roll(dice, MOST_RANKS);
    int nodes = dice_one_in(dice, 4) ? 1 : 1 + (int)dice_roll(dice, MOST_NODES);
    uint64_t style = dice_roll(dice, 3);
    for (int rank = 0; rank < ranks; rank++) {
        int by_style[] = {rank * nodes / ranks, rank % nodes, (int)dice_roll(dice, nodes)};
        placement[rank] = (char)('0' + by_style[style]);
    }
}

static void draw_algorithm(struct dice *dice, struct drawn_job *job) {
    static const size_t chunks[] = {1 * KIB, 1 * KIB, 3000, 16 * KIB, 64 * KIB, 512 * KIB};
    int algorithm = (int)dice_roll(dice, algorithm_count());
    job->family = algorithm_family(algorithm);
    job->chunk_bytes = DICE_PICK(dice, chunks);
    const char *level = dice_one_in(dice, 2) ? "flat" : "node";
    int radix = 2 + (int)dice_roll(dice, 4);
    static const char *const locals[] = {"auto", "auto", "direct", "sliced"};
    const char *local = DICE_PICK(dice, locals);
    if (dice_one_in(dice, 8))
        job->chunk_bytes = 128 * KIB; /* About what the table will choose. */
    else
        snprintf(job->algorithm, sizeof job->algorithm,
                 "%s:%s level=%s radix=%d chunk=%zu,chunk=%zu local=%s", family_name(job->family),
                 algorithm_name(algorithm), level, radix, job->chunk_bytes, job->chunk_bytes,
                 local);
}

/* Half of the calls are of the family whose algorithm is forced. */
static enum collective draw_collective(struct dice *dice, enum family family) {
    bool any = dice_one_in(dice, 2);
    for (;;) {
        enum collective collective = dice_roll(dice, COLLECTIVES);
        if (any || collectives[collective].family == family)
            return collective;
    }
}

static void draw_operation(struct dice *dice, struct trial *trial) {
    static const size_t operand_elements[] = {1, 1, 3, 100};
    bool users = dice_one_in(dice, 4);
    trial->operand_elements = 1;
    do {
        trial->type = COLLD_BYTE + dice_roll(dice, TYPE_END - COLLD_BYTE);
        trial->op = COLLD_SUM + (int)dice_roll(dice, COLLD_MAXLOC);
    } while (!users && !arithmetic_is_defined(trial->type, trial->op));
    if (!users)
        return;
    trial->op = dice_one_in(dice, 3) ? USER_LONG_SUM : USER_MATRIX_PRODUCT;
    trial->operand_elements = DICE_PICK(dice, operand_elements);
    if (trial->op == USER_MATRIX_PRODUCT && type_bytes(trial->type) < MATRIX_BYTES)
        trial->operand_elements *= MATRIX_BYTES;
}

/* Tiny, or beside a size at which colld changes its ways, or of any magnitude. */
static size_t draw_count(struct dice *dice, const struct drawn_job *job,
                         const struct trial *trial) {
    size_t ranks = strlen(job->placement);
    size_t operand_bytes = trial->operand_elements * type_bytes(trial->type);
    size_t blocks = collective_is_per_rank(&collectives[trial->collective]) ? ranks : 1;
    const size_t edges[] = {8 * KIB, 64 * KIB, 64 * KIB / ranks, job->chunk_bytes};
    switch (dice_roll(dice, 4)) {
    case 0:
        return dice_roll(dice, ranks + 2);
    case 1: {
        size_t count = DICE_PICK(dice, edges) / operand_bytes / blocks;
        return MAX(count + dice_roll(dice, 3), 1) - 1;
    }
    default: {
        size_t most = MOST_CHUNKS * job->chunk_bytes >> dice_roll(dice, 10);
        return dice_roll(dice, most / operand_bytes / blocks + 2);
    }
    }
}

/* Often the same letter for all ranks, as that has paths of its own. */
static const char *draw_letters(struct dice *dice, const char *alphabet, char *to) {
    size_t length = dice_one_in(dice, 2) ? 1 : MOST_RANKS;
    for (size_t i = 0; i < length; i++)
        to[i] = alphabet[dice_roll(dice, strlen(alphabet))];
    return to;
}

static void draw_pouring(struct dice *dice, struct trial *trial, char *room) {
    trial->type = dice_one_in(dice, 2) ? COLLD_FLOAT32 : COLLD_FLOAT64;
    trial->op = COLLD_SUM;
    trial->operand_elements = 1;
    trial->pours = draw_letters(dice, "yssn", room);
}

static void draw_trial(struct dice *dice, struct drawn_job *job, size_t index) {
    struct trial *trial = &job->trials[index];
    trial->collective = draw_collective(dice, job->family);
    draw_operation(dice, trial);
    if (trial->collective != COLL_BARRIER && trial->collective != COLL_ALLTOALLW &&
        dice_one_in(dice, 4))
        draw_pouring(dice, trial, job->ways[index][3]);
    trial->count = draw_count(dice, job, trial);
    trial->root = (int)dice_roll(dice, strlen(job->placement));
    trial->in_place = dice_one_in(dice, 2) ? IN_PLACE_NOWHERE : dice_roll(dice, IN_PLACE_KINDS);
    trial->misaligned = dice_one_in(dice, 2);
    trial->shared_inputs = draw_letters(dice, "yn", job->ways[index][0]);
    trial->shared_outputs =
        dice_one_in(dice, 2) ? trial->shared_inputs : draw_letters(dice, "yn", job->ways[index][1]);
    trial->calls = draw_letters(dice, "bnnp", job->ways[index][2]);
    trial->seed = dice_roll(dice, 1000000);
}

static void draw_job(struct drawn_job *job, uint64_t seed, size_t cases) {
    struct dice dice = dice_for(seed, 0, 0);
    *job = (struct drawn_job){.seed = seed, .cases = cases};
    job->lanes = 1 + (int)dice_roll(&dice, MOST_LANES);
    job->cores = dice_roll(&dice, CORES_KINDS);
    job->splits = dice_one_in(&dice, 5);
    draw_placement(&dice, job->placement);
    draw_algorithm(&dice, job);
    for (size_t index = 0; index < CASES_PER_JOB; index++)
        draw_trial(&dice, job, index);
}

/* Two groups in a shuffled order, which then run the same calls side by side. */
static colld_group *split_at_random(const struct rank *rank, uint64_t seed) {
    struct dice dice = dice_for(seed, 1, rank->rank);
    int color = dice_one_in(&dice, 3);
    colld_group *group;
    assert_ok(colld_group_split(rank->world, color, (int)dice_roll(&dice, 100), &group));
    return group;
}

static void pretend_cores(const struct rank *rank, enum cores cores) {
    struct job *job = rank->world->group->job;
    struct hall *hall = job->premises.hall;
    job->next_watch_ns = UINT64_MAX; /* So that a lost wake-up hangs, and is not just slow. */
    if (cores == CORES_AS_THEY_ARE)
        return;
    hall->crowded = cores != CORES_TO_SPARE;
    hall->single_core = cores == CORES_ONLY_ONE;
}

static void run_in_batches(struct rank *rank) {
    static const size_t batches[] = {1, 1, 1, 1, 2, 5, CASES_PER_JOB};
    const struct drawn_job *job = rank->context;
    struct dice dice = dice_for(job->seed, 2, 0);
    pretend_cores(rank, job->cores);
    colld_group *group = job->splits ? split_at_random(rank, job->seed) : rank->world;
    for (size_t done = 0, batch; done < job->cases; done += batch) {
        batch = DICE_PICK(&dice, batches);
        batch = MIN(batch, job->cases - done);
        trials_run(rank, group, &job->trials[done], batch, dice_one_in(&dice, 8) ? 2 : 1);
    }
}

static uint64_t setting(const char *name, uint64_t fallback) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static struct drawn_job running;

static void random_calls_equal_the_model(void **state) {
    (void)state;
    static const char *const workers[MOST_LANES] = {"1", "2", "3"};
    struct cluster *clusters[MOST_LANES];
    for (int i = 0; i < MOST_LANES; i++)
        clusters[i] = cluster_start((struct cluster_options){
            .nodes = MOST_NODES, .arguments = WORDS("--workers", workers[i])});

    uint64_t seed = setting("COLLD_TEST_SEED", 1);
    uint64_t cases = setting("COLLD_TEST_CASES", DEFAULT_CASES);
    for (uint64_t done = 0; done < cases; done += CASES_PER_JOB) {
        draw_job(&running, seed++, MIN(cases - done, CASES_PER_JOB));
        ranks_run(clusters[running.lanes - 1],
                  (struct ranks_options){running.placement, run_in_batches, &running,
                                         .algorithm = running.algorithm});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(random_calls_equal_the_model)};
    if (cmocka_run_group_tests(tests, NULL, NULL) == 0)
        return EXIT_SUCCESS;
    fprintf(
        stderr,
        "To repeat the last job, which had %d lanes: bazel test //tests/collectives:property_test "
        "--test_env=COLLD_TEST_SEED=%" PRIu64 " --test_env=COLLD_TEST_CASES=%zu\n",
        running.lanes, running.seed, running.cases);
    return EXIT_FAILURE;
}
