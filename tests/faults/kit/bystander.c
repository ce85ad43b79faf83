#include "tests/faults/kit/bystander.h"

#include <stdatomic.h>

#define SECRET_BYTES (sizeof BYSTANDER_SECRET - 1)

enum { SIZE_STEPS = 14 };

struct bystander {
    struct ranks *ranks;
    atomic_bool dismissed;
};

/* Blocks of all sizes, so that the secret passes through every size of the daemon's buffers. */
static void share_secrets(struct rank *rank) {
    static char secrets[SECRET_BYTES << SIZE_STEPS];
    static char result[sizeof secrets];
    const struct bystander *bystander = rank->context;
    for (size_t at = 0; at < sizeof secrets; at += SECRET_BYTES)
        memcpy(secrets + at, BYSTANDER_SECRET, SECRET_BYTES);

    uint8_t last = false;
    for (unsigned round = 0; !last; round++, nap()) {
        size_t bytes = SECRET_BYTES << round % SIZE_STEPS;
        last = bystander->dismissed;
        memset(result, 0, bytes);
        assert_ok(
            colld_allreduce(rank->world, secrets, result, bytes, COLLD_UINT8, COLLD_MAX, NULL));
        assert_true(memcmp(result, secrets, bytes) == 0);
        assert_ok(colld_allreduce(rank->world, &last, &last, 1, COLLD_UINT8, COLLD_MIN, NULL));
        rank_step(rank);
    }
}

struct bystander *bystander_start(const struct cluster *cluster, const char *placement) {
    struct bystander *bystander = shared_allocate(sizeof *bystander);
    bystander->ranks = ranks_start(cluster, (struct ranks_options){.placement = placement,
                                                                   .body = share_secrets,
                                                                   .context = bystander});
    /* Larger sizes take other algorithms, and a first connection needs descriptors. */
    for (int rank = 0; placement[rank]; rank++)
        ranks_await_step(bystander->ranks, rank, SIZE_STEPS);
    return bystander;
}

void bystander_finish(struct bystander *bystander) {
    bystander->dismissed = true;
    ranks_finish(bystander->ranks);
}
