/* Faults that other collective libraries have shipped, each tried on every collective that could
 * have it. Those that need gibibytes are in huge_test.c, and overflowing counters in
 * counters_test.c. */
#include "tests/collectives/scenario.h"
#include "tests/support/dispatch.h"

#include <math.h>

#define RANK_NUMBERS                                                                             \
    VALUES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, \
           24, 25, 26, 27)
#define TWO_RANKS WORDS("00", "01")
#define FOUR_RANKS WORDS("0000", "0101")
#define TREES(radix) \
    "knomial level=flat radix=" #radix ",allreduce:recursive_exchange level=flat radix=" #radix

static const struct scenario scenarios[] = {
    {"a uint8 sum wraps",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_UINT8, .op = COLLD_SUM, .count = 16, .values = VALUES(5, 253)},
     .result = VALUES(2)},
    {"a uint8 sum wraps in whole vectors too",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_UINT8, .op = COLLD_SUM, .count = 1031, .values = VALUES(5, 253)},
     .result = VALUES(2)},
    {"uint64 is compared as unsigned",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_UINT64, .op = COLLD_MIN, .count = 67, .values = VALUES(0, UINT64_MAX)},
     .result = VALUES(0)},
    {"uint8 is compared as unsigned",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_UINT8, .op = COLLD_MIN, .count = 67, .values = VALUES(0, 255)},
     .result = VALUES(0)},
    {"NaN on rank 0 wins a min",
     FOUR_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_MIN, .count = 19, .values = VALUES(NAN, 1, 3, 4)},
     .result = VALUES(NAN)},
    {"NaN on rank 1 wins a min",
     FOUR_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_MIN, .count = 19, .values = VALUES(1, NAN, 3, 4)},
     .result = VALUES(NAN)},
    {"NaN on rank 2 wins a min",
     FOUR_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_MIN, .count = 19, .values = VALUES(1, 3, NAN, 4)},
     .result = VALUES(NAN)},
    {"NaN on rank 3 wins a min",
     FOUR_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_MIN, .count = 19, .values = VALUES(1, 3, 4, NAN)},
     .result = VALUES(NAN)},
    {"NaN wins a max",
     FOUR_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT64, .op = COLLD_MAX, .count = 19, .values = VALUES(1, NAN, 3, 4)},
     .result = VALUES(NAN)},
    {"a bf16 sum is rounded once",
     WORDS("012", "010", "000"),
     REDUCTIONS,
     {.type = COLLD_BFLOAT16, .op = COLLD_SUM, .count = 37, .values = VALUES(256, 1, 1)},
     .result = VALUES(258)},
    {"an fp16 sum is rounded once",
     WORDS("012"),
     REDUCTIONS,
     {.type = COLLD_FLOAT16, .op = COLLD_SUM, .count = 37, .values = VALUES(2048, 1, 1)},
     .result = VALUES(2050)},
    {"each of a million fp16 sums is correctly rounded",
     TWO_RANKS,
     ONLY(ALLREDUCE),
     {.type = COLLD_FLOAT16, .count = 1000000, .period = 1000000, .inexact = true},
     .algorithms = WORDS(""),
     .one_way = true},
    {"fp16 sums are correctly rounded in every reduction",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_FLOAT16, .count = 100000, .inexact = true},
     .algorithms = WORDS("")},
    {"matrices are multiplied in rank order", WORDS("000", "012", "010"), REDUCTIONS,
     .trial = {.op = USER_MATRIX_PRODUCT, .count = 5}},
    {"an average of 15 ranks, in trees of radix 2 and 3",
     WORDS("000001111122222"),
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_AVERAGE, .count = 1, .values = RANK_NUMBERS},
     .result = VALUES(7),
     .algorithms = WORDS("", TREES(2), TREES(3))},
    {"an average of 28 ranks",
     WORDS("0000000111111122222223333333"),
     REDUCTIONS,
     {.type = COLLD_FLOAT32, .op = COLLD_AVERAGE, .count = 1, .values = RANK_NUMBERS},
     .result = VALUES(13.5),
     .algorithms = WORDS("", TREES(2), TREES(3)),
     .one_way = true},
    {"a receive does not overwrite an input that is in place",
     TWO_RANKS,
     REDUCTIONS,
     {.type = COLLD_INT32, .op = COLLD_SUM, .count = 16 * KIB, .values = VALUES(1, 2)},
     .result = VALUES(3)},
    {"nor does it when data only moves", TWO_RANKS, EVERY_COLLECTIVE & ~REDUCTIONS,
     .trial = {.count = 16 * KIB}},
    {"two levels work in place",
     WORDS("0101"),
     EVERY_COLLECTIVE,
     {.type = COLLD_INT8, .op = COLLD_SUM, .count = 100, .values = VALUES(1, 1, 1, 1)},
     .result = VALUES(4)},
    {"a persistent call reads its input when it starts",
     TWO_RANKS,
     EVERY_COLLECTIVE,
     {.count = 1, .calls = "p"},
     .one_way = true},
    {"blocks keep their order with ranks round-robin", WORDS("0101"), EVERY_COLLECTIVE,
     .trial = {.count = 1, .full_blocks = true}},
    {"no block is left empty with 3 ranks on 2 nodes", WORDS("001", "010", "011"), EVERY_COLLECTIVE,
     .trial = {.count = 1, .full_blocks = true}},
    {"15 ranks placed 7 and 8 all take part",
     WORDS("000000011111111"),
     EVERY_COLLECTIVE,
     {.type = COLLD_INT32,
      .op = COLLD_SUM,
      .count = 1,
      .full_blocks = true,
      .values = RANK_NUMBERS},
     .result = VALUES(105),
     .algorithms = WORDS("")},
    {"a count of 0 touches nothing", TWO_RANKS, EVERY_COLLECTIVE, .trial = {.count = 0}},
    {"one element need not be split among the ranks",
     TWO_RANKS,
     EVERY_COLLECTIVE,
     {.type = COLLD_INT32, .op = COLLD_SUM, .count = 1, .values = VALUES(1, 1)},
     .result = VALUES(2),
     .algorithms = WORDS("", "ring level=flat", "rabenseifner level=flat")},
    {"a pipelined reduce ends when sends wait for the receiver",
     WORDS("0123"),
     ONLY(REDUCE),
     {.count = 1 * MIB},
     .algorithms = WORDS("chain", "binomial"),
     .daemon_environment = WORDS("UCX_RNDV_THRESH=0")},
    {"so does every other collective",
     WORDS("0123"),
     EVERY_COLLECTIVE,
     {.count = 256 * KIB, .shared_inputs = "yn", .shared_outputs = "yynn"},
     .one_way = true,
     .daemon_environment = WORDS("UCX_RNDV_THRESH=0")},
};

static const struct displacement_row {
    const char *name;
    enum collective collective;
    size_t displacement;
    int32_t output[4];
} displacements[] = {
    {"allgatherv", COLL_ALLGATHERV, 2, {-1, -1, 10, -1}},
    {"gatherv", COLL_GATHERV, 2, {-1, -1, 10, -1}},
    {"scatterv", COLL_SCATTERV, 2, {12, -1, -1, -1}},
    {"alltoallv", COLL_ALLTOALLV, 2, {-1, -1, 12, -1}},
    {"alltoallw", COLL_ALLTOALLW, 2 * sizeof(int32_t), {-1, -1, 12, -1}},
};

static void move_one_displaced_element(struct rank *rank) {
    const struct displacement_row *row = rank->context;
    int32_t input[] = {10, 11, 12, 13};
    int32_t output[] = {-1, -1, -1, -1};
    size_t count = 1;
    size_t displacement = row->displacement;
    colld_type type = COLLD_INT32;
    struct call_arguments arguments = {
        type, .sides = {{(uint8_t *)input, count, &count, &displacement, &type},
                        {(uint8_t *)output, count, &count, &displacement, &type}}};
    assert_ok(collective_call(row->collective, rank->world, &arguments, NULL));
    assert_memory_equal(output, row->output, sizeof output);
}

static void a_lone_rank_heeds_displacements(void **state) {
    ranks_run_alone((struct ranks_options){"0", move_one_displaced_element, .context = *state});
}

int main(void) {
    return RUN_CLUSTER_ROWS(scenarios, scenario_matches_the_model) +
           RUN_CLUSTER_ROWS(displacements, a_lone_rank_heeds_displacements);
}
