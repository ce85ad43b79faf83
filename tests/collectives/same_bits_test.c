/* With inputs whose sums round, any change in the order of operands changes the bits. */
#include "tests/support/attempt.h"

static const struct row {
    const char *name;
    const char *placement;
    const char *algorithm;
} rows[] = {
    {"two ranks on one node", "00", ""},
    {"five ranks on one node", "00000", ""},
    {"three ranks on each of two nodes", "010101", ""},
    {"one rank on each of five nodes", "01234", ""},
    {"uneven nodes in a ring", "0012021", "ring chunk=8K"},
    {"flat Rabenseifner", "00112", "rabenseifner level=flat chunk=8K"},
};

/* From one that fits a ring entry to one of many chunks. */
static const struct trial samples[] = {
    {.type = COLLD_FLOAT32, .op = COLLD_SUM, .count = 37},
    {.type = COLLD_COMPLEX64, .op = COLLD_PRODUCT, .count = 211},
    {.type = COLLD_FLOAT64, .op = COLLD_AVERAGE, .count = 3001},
    {.type = COLLD_FLOAT32, .op = COLLD_SUM, .count = 40009},
};

/* They last from the first run to the second. */
struct digests {
    uint64_t first_seen[MAX_TEST_RANKS][COLLECTIVES][ARRAY_LEN(samples)];
};

static uint64_t digest_of(const struct rank *rank, struct trial trial) {
    trial.inexact = trial.full_blocks = true;
    struct attempt attempt;
    attempt_init(&attempt, rank->world, trial);
    rank_note(rank, "%s", trial_describe(&attempt.trial).text);
    attempt_load(&attempt);
    attempt_start(&attempt);
    attempt_wait(&attempt);
    uint64_t digest = attempt_digest(&attempt);
    attempt_check(&attempt);
    attempt_fini(&attempt);
    return digest;
}

static void compare_ways(const struct rank *rank, struct trial trial, uint64_t *first_seen) {
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        trial.misaligned = way % 3 == 1;
        uint64_t digest = digest_of(rank, trial_in_way(trial, way));
        if (*first_seen == 0)
            *first_seen = digest;
        assert_int_equal(digest, *first_seen);
    }
}

static void run_samples(struct rank *rank) {
    struct digests *digests = (struct digests *)rank->context;
    for (enum collective collective = 0; collective < COLLECTIVES; collective++) {
        for (size_t i = 0; model_reduces(collective) && i < ARRAY_LEN(samples); i++) {
            struct trial trial = samples[i];
            trial.collective = collective;
            compare_ways(rank, trial, &digests->first_seen[rank->rank][collective][i]);
        }
    }
}

static void bits_do_not_depend_on_rank_memory_call_or_run(void **state) {
    const struct row *row = *state;
    struct digests *digests = shared_allocate(sizeof *digests);
    static const char *const workers[] = {"1", "3"};
    for (size_t run = 0; run < ARRAY_LEN(workers); run++) {
        struct cluster *cluster =
            cluster_start((struct cluster_options){.nodes = placement_nodes(row->placement),
                                                   .arguments = WORDS("--workers", workers[run])});
        ranks_run(cluster, (struct ranks_options){row->placement, run_samples, digests,
                                                  .algorithm = row->algorithm});
    }
    for (size_t rank = 1; rank < strlen(row->placement); rank++)
        assert_memory_equal(digests->first_seen[rank][COLL_ALLREDUCE],
                            digests->first_seen[0][COLL_ALLREDUCE],
                            sizeof digests->first_seen[0][0]);
}

int main(void) {
    return RUN_CLUSTER_ROWS(rows, bits_do_not_depend_on_rank_memory_call_or_run);
}
