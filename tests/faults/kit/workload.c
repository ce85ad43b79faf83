#include "tests/faults/kit/workload.h"

enum { CANARY = 0xa5, CANARY_NAPS = 3 };

struct sums {
    struct workload workload;
    colld_group *group;
    colld_op op;
    uint32_t round;
    uint32_t *in;
    uint32_t *out;
};

static void add(const void *left, void *right, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++)
        ((uint32_t *)right)[i] += ((const uint32_t *)left)[i];
}

static struct sums sums_begin(colld_group *group, struct workload workload) {
    struct sums sums = {workload, group, .op = COLLD_SUM};
    size_t bytes = 2 * workload.count * sizeof *sums.in;
    if (workload.shared)
        assert_ok(colld_alloc(group, bytes, (void **)&sums.in));
    else
        sums.in = malloc(bytes);
    sums.out = sums.in + workload.count;
    if (workload.user_op)
        assert_ok(colld_op_create(add, NULL, 0, false, &sums.op));
    return sums;
}

static void sums_end(struct sums *sums) {
    if (sums->workload.shared)
        assert_ok(colld_free(sums->in));
    else
        free(sums->in);
}

static colld_status sums_call(const struct sums *sums) {
    colld_request *request = NULL;
    colld_status status =
        colld_allreduce(sums->group, sums->in, sums->out, sums->workload.count, COLLD_UINT32,
                        sums->op, sums->workload.nonblocking ? &request : NULL);
    if (!request)
        return status;
    if (sums->round % 2 == 0)
        nap(); /* So that the daemon and the library's thread do the work too. */
    return colld_wait(request);
}

/* Few elements are touched, so that ranks spend their time inside the calls. */
static colld_status sums_next(struct sums *sums) {
    uint32_t size = (uint32_t)colld_size(sums->group);
    size_t stride = sums->workload.count / 61 + 1;
    sums->round++;
    for (size_t i = 0; i < sums->workload.count; i += stride)
        sums->in[i] = sums->round + (uint32_t)i + (uint32_t)colld_rank(sums->group);
    colld_status status = sums_call(sums);
    for (size_t i = 0; status == COLLD_OK && i < sums->workload.count; i += stride)
        assert_int_equal(sums->out[i], size * (sums->round + (uint32_t)i) + size * (size - 1) / 2);
    return status;
}

/* Nothing says when a stray write would come, so this can only give it time. */
static void assert_left_alone(const struct sums *sums) {
    size_t bytes = sums->workload.count * sizeof *sums->out;
    uint8_t *out = memset(sums->out, CANARY, bytes);
    for (int i = 0; i < CANARY_NAPS; i++)
        nap();
    assert_int_equal(out[0], CANARY);
    assert_true(memcmp(out, out + 1, bytes - 1) == 0);
}

colld_status workload_endure(const struct rank *rank, colld_group *group,
                             struct workload workload) {
    struct sums sums = sums_begin(group, workload);
    assert_ok(sums_next(&sums));
    rank_step(rank);
    colld_status status;
    do
        status = sums_next(&sums);
    while (status == COLLD_OK);

    if (!workload.shared)
        assert_left_alone(&sums);
    assert_status(colld_barrier(group, NULL), status, "");
    sums_end(&sums);
    return status;
}

colld_status workload_try(colld_group *group, struct workload workload) {
    struct sums sums = sums_begin(group, workload);
    colld_status status = sums_next(&sums);
    sums_end(&sums);
    return status;
}

void workload_await_start(const struct ranks *ranks, const char *placement) {
    for (int rank = 0; placement[rank]; rank++)
        ranks_await_step(ranks, rank, 1);
}
