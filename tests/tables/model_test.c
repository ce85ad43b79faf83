/* The cost model against textbook formulas, and the built-in table against the model. */
#include "colls/cost/model.h"
#include "tests/support/rows.h"

#include <math.h>

/* A megabyte takes 1000 us to send and 100 us to reduce. */
static const struct network network = {
    .latency_us = 10, .message_us = 1, .link_gbit_per_s = 8, .reduce_gbyte_per_s = 10};

static const struct row {
    const char *name;
    const char *algorithm;
    enum collective collective;
    uint32_t ranks_per_node; /* On each of 8 nodes. */
    bool flat;
    int chunks; /* Of 100,000 bytes. */
    double want_us;
} rows[] = {
    {"a barrier has only rounds", "dissemination", COLL_BARRIER, 1, false, 1, 3 * 11},
    {"doubling sends it all each round", "recursive_doubling", COLL_ALLREDUCE, 1, false, 1,
     3 * (11 + 110)},
    {"a ring sends eighths", "ring", COLL_ALLREDUCE, 1, false, 1, 14 * (11 + 12.5) + 7 * 1.25},
    {"two levels hide a node's ranks", "recursive_doubling", COLL_ALLREDUCE, 4, false, 1,
     3 * (11 + 110)},
    {"flat ranks share a link", "linear", COLL_BCAST, 2, true, 1, 10 + 2 * 15 * 101},
    {"a chain's first chunk takes every hop", "chain", COLL_BCAST, 1, false, 1, 7 * 110 + 1},
    {"and later ones take one", "chain", COLL_BCAST, 1, false, 11, 7 * 110 + 1 + 10 * 101},
    {"a binomial root sends each thrice", "binomial", COLL_BCAST, 1, false, 11, 30 + 11 * 303},
    {"an alltoall pools a node's blocks", "direct", COLL_ALLTOALL, 4, false, 1, 10 + 7 * (1 + 50)},
};

static void prediction_is_the_formula(void **state) {
    const struct row *row = *state;
    struct call_kind calls = {
        {{8, 8, 8 * row->ranks_per_node}, row->ranks_per_node}, row->collective, false};
    struct choice choice = {
        .algorithm = algorithm_find(collectives[row->collective].family, row->algorithm),
        .chunk_bytes = 100000,
        .radix = 2,
        .flat = row->flat,
    };
    struct profile profile;
    assert_true(model_profile(&calls, &choice, &profile));
    assert_float_equal(model_predict_us(&network, &calls, &choice, &profile, row->chunks * 100000),
                       row->want_us, 0.01);
}

enum { SIZES = 10 };

static uint64_t size_at(int index) {
    return UINT64_C(256) << 2 * index;
}

/* Lowers each of `best_us` to what `choice` takes with the table's chunk. */
static void try_choice(const struct call_kind *calls, const struct selector *selector,
                       struct choice choice, double *best_us, double *table_us) {
    struct profile profile;
    assert_true(model_profile(calls, &choice, &profile));
    for (int i = 0; i < SIZES; i++) {
        struct choice chosen = selector_at(selector, size_at(i)).choice;
        choice.chunk_bytes = chosen.chunk_bytes;
        double us = model_predict_us(&usual_network, calls, &choice, &profile, size_at(i));
        best_us[i] = best_us[i] > 0 ? MIN(best_us[i], us) : us;
        if (choices_agree(&choice, &chosen))
            table_us[i] = us;
    }
}

static const struct scale_row {
    const char *name;
    uint32_t nodes;
} scales[] = {{"12 nodes", 12}, {"32 nodes", 32}, {"100 nodes", 100}};

static double mean_ratio_to_best(const struct call_kind *calls, struct selector *selector) {
    struct choice alternatives[MAX_ALTERNATIVES];
    double best_us[SIZES] = {0};
    double table_us[SIZES] = {0};
    selector_focus(selector, calls->collective, false);
    for (size_t i = alternatives_list(calls, false, alternatives); i-- > 0;)
        try_choice(calls, selector, alternatives[i], best_us, table_us);
    double product = 1;
    for (int i = 0; i < SIZES; i++)
        product *= table_us[i] / best_us[i];
    return pow(product, 1.0 / SIZES);
}

static void built_in_table_is_near_the_best(void **state) {
    uint32_t nodes = ((const struct scale_row *)*state)->nodes;
    struct call_kind calls = {.shape = {{nodes, nodes, nodes}, 1}};
    struct error error;
    struct table *table = table_default(&error);
    struct selector *selector = selector_create(table, &calls.shape, "", &error);
    for (calls.collective = 0; calls.collective < COLLECTIVES; calls.collective++) {
        double ratio = rule_for(calls.collective).scope == SCOPE_FAMILY
                           ? mean_ratio_to_best(&calls, selector)
                           : 1;
        if (!(ratio >= 1 && ratio <= 1.25))
            fail_msg("%s takes %.2f times the best", collectives[calls.collective].name, ratio);
    }
    selector_destroy(selector);
    table_destroy(table);
}

int main(void) {
    return RUN_ROWS(rows, prediction_is_the_formula) ||
           RUN_ROWS(scales, built_in_table_is_near_the_best);
}
