/* One rank's call differs from the others'. All get an error that shows both. */
#include "tests/faults/kit/drill.h"
#include "tests/support/dispatch.h"

enum { RANKS = 4, OWN_RANK = -1 };

struct call {
    enum collective collective;
    size_t count;
    const char *shown;
    colld_type type; /* Default: COLLD_FLOAT32 */
    colld_op op;     /* Default: COLLD_SUM */
    int root;
    size_t last_count; /* Of the last rank's block, if that differs. */
};

#define CALL(collective, count, ...) \
    { COLL_##collective, count, .shown = __VA_ARGS__ }

// clang-format off
static const struct row {
    const char *name;
    int odd_rank;
    struct call odd;
    struct call usual;
} rows[] = {
    {"count", 0,
     CALL(ALLREDUCE, 2560, "allreduce(2560 float32, sum)"),
     CALL(ALLREDUCE, 5120, "allreduce(5120 float32, sum)")},
    {"count, in many chunks", 0,
     CALL(ALLREDUCE, 256000, "allreduce(256000 float32, sum)"),
     CALL(ALLREDUCE, 512000, "allreduce(512000 float32, sum)")},
    {"count, small against large", 2,
     CALL(ALLREDUCE, 1, "allreduce(1 float32, sum)"),
     CALL(ALLREDUCE, 512000, "allreduce(512000 float32, sum)")},
    {"count, none against some", 2,
     CALL(ALLGATHER, 0, "allgather(0 bytes)"),
     CALL(ALLGATHER, 3, "allgather(12 bytes)")},
    {"count, at the root of a bcast", 0,
     CALL(BCAST, 8, "bcast(32 bytes, root 0)"),
     CALL(BCAST, 4, "bcast(16 bytes, root 0)")},
    {"type", 0,
     CALL(ALLREDUCE, 1, "allreduce(1 bfloat16, sum)", .type = COLLD_BFLOAT16),
     CALL(ALLREDUCE, 1, "allreduce(1 float32, sum)")},
    {"type, of the same size", 2,
     CALL(SCAN, 9, "scan(9 int32, sum)", .type = COLLD_INT32),
     CALL(SCAN, 9, "scan(9 float32, sum)")},
    {"operation", 2,
     CALL(REDUCE_SCATTER_BLOCK, 5, "reduce_scatter_block(5 float32, max)", .op = COLLD_MAX),
     CALL(REDUCE_SCATTER_BLOCK, 5, "reduce_scatter_block(5 float32, sum)")},
    {"collective", 2,
     CALL(ALLGATHER, 10, "allgather(40 bytes)"),
     CALL(ALLREDUCE, 10, "allreduce(10 float32, sum)")},
    {"collective, a barrier against data", 2,
     CALL(BARRIER, 0, "barrier()"),
     CALL(ALLTOALL, 10, "alltoall(40 bytes)")},
    {"collective, with the same messages", 2,
     CALL(EXSCAN, 4, "exscan(4 float32, sum)"),
     CALL(SCAN, 4, "scan(4 float32, sum)")},
    {"root", 2,
     CALL(GATHER, 4, "gather(16 bytes, root 1)", .root = 1),
     CALL(GATHER, 4, "gather(16 bytes, root 0)")},
    {"nobody sends: each is the root of a reduce", 0,
     CALL(REDUCE, 4, "reduce(4 float32, sum, root 0)"),
     CALL(REDUCE, 4, "reduce(4 float32, sum, root 2)", .root = 2)},
    {"nobody sends: each waits for the other's bcast", 0,
     CALL(BCAST, 4, "bcast(16 bytes, root 2)", .root = 2),
     CALL(BCAST, 4, "bcast(16 bytes, root 0)")},
    {"nobody sends: a gather's root against a scatter", 0,
     CALL(GATHER, 4, "gather(16 bytes, root 0)"),
     CALL(SCATTER, 4, "scatter(16 bytes, root 0)")},
    {"all only send: a scatter's root against a gather", 0,
     CALL(SCATTER, 4, "scatter(16 bytes, root 0)"),
     CALL(GATHER, 4, "gather(16 bytes, root 0)")},
    {"all only send: more than their credit", 0,
     CALL(SCATTER, 1500000, "scatter(6000000 bytes, root 0)"),
     CALL(GATHER, 1500000, "gather(6000000 bytes, root 0)")},
    {"each names itself the root of a reduce", OWN_RANK,
     CALL(REDUCE, 4, "reduce(4 float32, sum, root ?)", .root = OWN_RANK),
     CALL(REDUCE, 4, "reduce(4 float32, sum, root ?)", .root = OWN_RANK)},
    {"each names itself the root of a bcast", OWN_RANK,
     CALL(BCAST, 4, "bcast(16 bytes, root ?)", .root = OWN_RANK),
     CALL(BCAST, 4, "bcast(16 bytes, root ?)", .root = OWN_RANK)},
    {"the counts of an allgatherv", 2,
     CALL(ALLGATHERV, 4, "allgatherv(16 bytes, counts #*)", .last_count = 3),
     CALL(ALLGATHERV, 4, "allgatherv(16 bytes, counts #*)")},
    {"the counts of a reduce_scatter", 0,
     CALL(REDUCE_SCATTER, 4, "reduce_scatter(9 float32, sum, counts #*)", .last_count = 9),
     CALL(REDUCE_SCATTER, 4, "reduce_scatter(4 float32, sum, counts #*)")},

    /* No call shows the sizes that only a sender and a receiver know. */
    {"a gatherv's sender has more", 2, CALL(GATHERV, 5, NULL), CALL(GATHERV, 4, NULL)},
    {"a gatherv's sender has nothing", 2, CALL(GATHERV, 0, NULL), CALL(GATHERV, 4, NULL)},
    {"a gatherv's sender has more chunks", 2, CALL(GATHERV, 400000, NULL), CALL(GATHERV, 200000, NULL)},
    {"a scatterv's receiver expects more", 2, CALL(SCATTERV, 200000, NULL), CALL(SCATTERV, 4, NULL)},
    {"a scatterv's root has less", 0, CALL(SCATTERV, 4, NULL, .last_count = 3), CALL(SCATTERV, 4, NULL)},
    {"one pair of an alltoallv", 2, CALL(ALLTOALLV, 4, NULL, .last_count = 5), CALL(ALLTOALLV, 4, NULL)},
};
// clang-format on

static const struct layout {
    const char *placement;
    const char *algorithm;
} layouts[] = {
    {"0000", NULL}, {"0000", ALL_FLAT}, {"0101", NULL},
    {"0111", NULL}, {"1020", NULL},     {"1020", ALL_FLAT},
};

struct mismatch {
    const struct row *row;
    const struct layout *layout;
};

static colld_status make_call(const struct rank *rank, const struct call *call) {
    size_t counts[RANKS] = {call->count, call->count, call->count,
                            call->last_count ? call->last_count : call->count};
    size_t displacements[RANKS] = {0, call->count, 2 * call->count, 3 * call->count};
    struct call_arguments arguments = {.type = call->type ? call->type : COLLD_FLOAT32,
                                       .op = call->op ? call->op : COLLD_SUM,
                                       .root = call->root == OWN_RANK ? rank->rank : call->root};
    size_t bytes = (RANKS * call->count + call->last_count + 1) * sizeof(float);
    for (enum side side = 0; side < SIDES; side++)
        arguments.sides[side] =
            (struct side_arguments){calloc(1, bytes), call->count, counts, displacements, NULL};
    colld_status status = collective_call(call->collective, rank->world, &arguments, NULL);
    free(arguments.sides[SIDE_IN].data);
    free(arguments.sides[SIDE_OUT].data);
    return status;
}

static void assert_shows_both_calls(const struct mismatch *mismatch, const char *error) {
    const struct row *row = mismatch->row;
    assert_says(error, "rank ? on node? called *, but rank ? on node? called *; all ranks must");
    assert_says(error, "called %s", row->usual.shown);
    if (row->odd_rank != OWN_RANK)
        assert_says(error, "rank %d on node%c called %s", row->odd_rank,
                    mismatch->layout->placement[row->odd_rank], row->odd.shown);
}

static void disagree(struct rank *rank) {
    const struct mismatch *mismatch = rank->context;
    const struct row *row = mismatch->row;
    const struct call *call = rank->rank == row->odd_rank ? &row->odd : &row->usual;
    const struct collective_info *info = &collectives[call->collective];
    uint64_t called_ns = now_ns();
    colld_status status = make_call(rank, call);

    /* A rank that needed nothing from the odd one hears of it at its next call. */
    if (status == COLLD_OK &&
        (collective_has_root(info) || info->family == FAMILY_SCAN || info->sizes == SIZES_PRIVATE))
        status = colld_barrier(rank->world, NULL);
    assert_fails(status, COLLD_ERR_MISMATCH, "rank %d on node%d: ", rank->rank, rank->node);
    assert_in_range(now_ns() - called_ns, 0, PROMPTLY_NS);
    if (call->shown)
        assert_shows_both_calls(mismatch, colld_last_error());
    else
        assert_says(colld_last_error(),
                    ": *rank* send* [0-9]* bytes *expect* [0-9]*counts*must agree");
}

static void ranks_disagree_on(void **state) {
    for (const struct layout *layout = layouts; layout < layouts + ARRAY_LEN(layouts); layout++)
        ranks_run(drill_shared()->cluster,
                  (struct ranks_options){.placement = layout->placement,
                                         .body = disagree,
                                         .context = &(struct mismatch){*state, layout},
                                         .algorithm = layout->algorithm});
    drill_assert_recovered(drill_shared());
}

static void name_a_root_out_of_range(struct rank *rank) {
    int32_t value = 0;
    colld_request *request;
    assert_fails(colld_reduce(rank->world, &value, &value, 1, COLLD_INT32, COLLD_SUM, 3, &request),
                 COLLD_ERR_INVALID, "on rank %d: root 3 is not one of the ranks 0 to 1",
                 rank->rank);
    assert_ok(colld_barrier(rank->world, NULL));
}

static void a_root_out_of_range_starts_nothing(void **state) {
    (void)state;
    drill_run(drill_shared(),
              (struct ranks_options){.placement = "01", .body = name_a_root_out_of_range});
}

static void disagree_in_a_subgroup(struct rank *rank) {
    colld_group *world = rank->world;
    assert_ok(colld_group_duplicate(world, &rank->world));
    assert_fails(make_call(rank, &(struct call){COLL_ALLREDUCE, .count = 1 + (rank->rank == 1)}),
                 COLLD_ERR_MISMATCH, "in a subgroup*rank 1 on node1 called allreduce(2 ");
    rank->world = world;
    assert_ok(colld_barrier(world, NULL));
}

static void a_mismatch_spares_other_groups(void **state) {
    (void)state;
    drill_run(drill_shared(),
              (struct ranks_options){.placement = "010", .body = disagree_in_a_subgroup});
}

int main(void) {
    const struct CMUnitTest tests[] = {DRILL_TEST(a_root_out_of_range_starts_nothing),
                                       DRILL_TEST(a_mismatch_spares_other_groups)};
    int failures = RUN_DRILL_ROWS(rows, ranks_disagree_on);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
    return failures + drills_stop();
}
