/* What the header promises, beyond the derivatives themselves. */
#include "tests/adjoint/verify.h"

#include <math.h>

#define assert_invalid(call, text) assert_status(call, COLLD_ERR_INVALID, text)

static void assert_number(double got, double wanted) {
    if (got != wanted && !(isnan(got) && isnan(wanted)))
        fail_msg("got %g, and wanted %g", got, wanted);
}

static void what_has_no_rule_is_refused(struct checker *checker) {
    colld_ad *ad = checker->ad;
    double x[3] = {0}, y[3];
    size_t counts[] = {1, 1, 1}, offsets[] = {0, 8, 16};
    colld_type types[] = {COLLD_FLOAT64, COLLD_INT64, COLLD_FLOAT64};
    colld_record *record;
    colld_ad_window *window;
    assert_invalid(colld_ad_bcast(ad, x, 1, COLLD_INT32, 0, &record, NULL), "has no derivative");
    assert_invalid(colld_ad_scan(ad, x, y, 1, COLLD_FLOAT16, COLLD_SUM, &record, NULL),
                   "colld_ad_scan: type");
    assert_invalid(colld_ad_allreduce(ad, x, y, 1, COLLD_FLOAT64, COLLD_MINLOC, &record, NULL),
                   "operation");
    assert_invalid(
        colld_ad_alltoallw(ad, x, counts, offsets, types, y, counts, offsets, types, &record, NULL),
        "has no derivative");
    assert_invalid(colld_ad_send(ad, x, 1, COLLD_BYTE, 0, 0, &record, NULL), "has no derivative");
    assert_invalid(colld_ad_recv(ad, x, 1, COLLD_BYTE, 0, 0, NULL, &record, NULL),
                   "has no derivative");
    assert_null(record);
    assert_ok(colld_ad_window_create(ad, y, sizeof y, &window));
    assert_invalid(colld_ad_put(window, x, 1, COLLD_INT64, 0, 0), "has no derivative");
    assert_invalid(colld_ad_accumulate(window, x, 1, COLLD_FLOAT64, COLLD_MAX, 0, 0), "operation");
    assert_ok(colld_ad_window_free(window));
}

/* Only one rank makes them, so none may count as a call. */
static void bad_arguments_leave_the_session_sound(struct checker *checker) {
    colld_ad *ad = checker->ad;
    double x[3] = {1}, y[3] = {1};
    colld_record *record;
    colld_ad_request *request;
    if (checker->rank->rank == 1) {
        assert_invalid(colld_ad_barrier(NULL, &record, NULL), "`ad` is NULL");
        assert_invalid(colld_ad_bcast(ad, x, 1, COLLD_FLOAT64, 3, &record, &request), "root");
        assert_null(request);
        assert_invalid(colld_ad_allreduce(ad, NULL, y, 1, COLLD_FLOAT64, COLLD_MAX, &record, NULL),
                       "`in` is NULL");
        assert_invalid(colld_ad_allgather(ad, x, y, SIZE_MAX / 2, COLLD_FLOAT64, &record, NULL),
                       "overflows");
        assert_status(
            colld_ad_scan(ad, x, y, SIZE_MAX / 2, COLLD_FLOAT64, COLLD_PRODUCT, &record, NULL),
            COLLD_ERR_RESOURCE, "memory");
        assert_invalid(colld_ad_allgatherv(ad, x, y, NULL, NULL, COLLD_FLOAT64, &record, NULL),
                       "is NULL");
        assert_invalid(colld_ad_send(ad, x, 1, COLLD_FLOAT64, 3, 0, &record, NULL), "3");
        assert_invalid(colld_ad_recv(ad, x, 1, COLLD_FLOAT64, 3, 0, NULL, &record, &request), "3");
        assert_invalid(colld_ad_allreduce(ad, x, y, 1, COLLD_FLOAT64, COLLD_SUM, NULL, NULL),
                       "colld_tape_shadow");
        assert_int_equal(colld_tape_mark(checker->tape), 0);
    }
    assert_ok(colld_ad_allreduce(ad, x, y, 1, COLLD_FLOAT64, COLLD_SUM, &record, NULL));
    if (checker->rank->rank == 1) {
        assert_invalid(colld_record_reverse(record, NULL, y), "`in` is NULL");
        assert_invalid(colld_record_tangent(record, x, x), "must differ");
        assert_invalid(colld_record_reverse_epoch(record, x, NULL, 0), "without _epoch");
    }
    assert_ok(colld_record_reverse(record, x, y));
    assert_number(x[0], 10);
    colld_record_free(record);
}

static void ranks_may_differ_in_being_in_place(struct checker *checker) {
    static const colld_op ops[] = {COLLD_SUM, COLLD_AVERAGE, COLLD_MAX};
    const double wanted[] = {9, 3, checker->rank->rank == 0 ? 9 : 0};
    for (size_t i = 0; i < ARRAY_LEN(ops); i++) {
        double values[2] = {0}, adjoints[2] = {0};
        int out = checker->rank->rank == 1 ? 0 : 1;
        colld_record *record;
        assert_ok(colld_ad_allreduce(checker->ad, values, &values[out], 1, COLLD_FLOAT64, ops[i],
                                     &record, NULL));
        adjoints[out] = 3;
        assert_ok(colld_record_reverse(record, adjoints, &adjoints[out]));
        assert_number(adjoints[0], wanted[i]);
        colld_record_free(record);
    }
}

static void a_refused_access_is_not_recorded(struct checker *checker) {
    double *memory, x = 1, x_bar = 0, window_bar = 5;
    colld_record *record;
    colld_ad_window *window;
    assert_ok(colld_ad_window_allocate(checker->ad, sizeof x, (void **)&memory, &window));
    assert_ok(colld_ad_fence(window, &record));
    colld_record_free(record);
    assert_invalid(colld_ad_get(window, &x, 1, COLLD_FLOAT64, 0, 1), "");
    assert_ok(colld_ad_accumulate(window, &x, 1, COLLD_FLOAT64, COLLD_REPLACE, 0, 0));
    assert_invalid(colld_ad_fence(window, NULL), "colld_tape_shadow");
    assert_ok(colld_ad_fence(window, &record));
    assert_ok(colld_ad_get(window, &x, 1, COLLD_FLOAT64, 0, 0));
    assert_invalid(colld_ad_window_free(window), "have no record");

    assert_invalid(colld_record_reverse(record, &x_bar, &window_bar), "with _epoch");
    assert_invalid(colld_record_reverse_epoch(record, &window_bar, NULL, 0), "made 1 accesses");
    assert_invalid(colld_record_reverse_epoch(record, &window_bar, NULL, 1), "access 0 is NULL");
    assert_ok(colld_record_reverse_epoch(record, &window_bar, (void *[]){&x_bar}, 1));
    assert_number(x_bar, checker->rank->rank == 2 ? 5 : 0);
    assert_number(window_bar, checker->rank->rank == 0 ? 0 : 5);
    colld_record_free(record);
}

static const struct {
    colld_op op;
    double operands[3];
    double weights[3];
} corners[] = {
    {COLLD_MIN, {0.0, -0.0, -0.0}, {0, 1, 0}},
    {COLLD_MAX, {-0.0, -0.0, 0.0}, {0, 0, 1}},
    {COLLD_MIN, {-INFINITY, NAN, NAN}, {0, 1, 0}},
    {COLLD_MAX, {NAN, INFINITY, NAN}, {1, 0, 0}},
    {COLLD_MIN, {INFINITY, INFINITY, INFINITY}, {1, 0, 0}},
    {COLLD_PRODUCT, {3, 0, 5}, {0, 15, 0}},
    {COLLD_PRODUCT, {0, 7, 0}, {0, 0, 0}},
};

/* What an operand without weight is given, or gives, is infinite, and must not spread. */
static void check_corner(struct checker *checker, size_t row, bool scans) {
    int rank = checker->rank->rank;
    double x = corners[row].operands[rank], weight = corners[row].weights[rank], y;
    colld_record *record;
    rank_note(checker->rank, "row %zu", row);
    assert_ok((scans ? colld_ad_scan : colld_ad_allreduce)(checker->ad, &x, &y, 1, COLLD_FLOAT64,
                                                           corners[row].op, &record, NULL));
    double x_bar = 0, y_bar = rank == 2 ? INFINITY : 0;
    assert_ok(colld_record_reverse(record, &x_bar, &y_bar));
    assert_number(x_bar, weight == 0 ? 0 : INFINITY);
    double x_dot = weight == 0 ? INFINITY : 1, y_dot;
    assert_ok(colld_record_tangent(record, &x_dot, &y_dot));
    const double *weights = corners[row].weights;
    if (rank == 2)
        assert_number(y_dot, weights[0] + weights[1] + weights[2]);
    colld_record_free(record);
}

static void zeros_nans_and_infinities_choose_as_the_values_do(struct checker *checker) {
    for (size_t row = 0; row < ARRAY_LEN(corners); row++) {
        check_corner(checker, row, false);
        check_corner(checker, row, true);
    }
}

static void alltoallw_may_mix_types_at_any_offset(struct checker *checker) {
    int rank = checker->rank->rank;
    uint8_t in[32] = {0}, out[32] = {0};
    size_t counts[] = {1, 1, 1}, offsets[] = {19, 1, 10};
    colld_type types[3];
    colld_record *record;
    for (int peer = 0; peer < 3; peer++)
        types[peer] = (rank + peer) % 2 ? COLLD_FLOAT32 : COLLD_FLOAT64;
    assert_ok(colld_ad_alltoallw(checker->ad, in, counts, offsets, types, out, counts, offsets,
                                 types, &record, NULL));
    uint8_t wanted[32] = {0};
    for (int peer = 0; peer < 3; peer++)
        if (types[peer] == COLLD_FLOAT32) {
            memcpy(out + offsets[peer], &(float){10.0F * (float)rank + (float)peer}, sizeof(float));
            memcpy(wanted + offsets[peer], &(float){10.0F * (float)peer + (float)rank},
                   sizeof(float));
        } else {
            memcpy(out + offsets[peer], &(double){10.0 * rank + peer}, sizeof(double));
            memcpy(wanted + offsets[peer], &(double){10.0 * peer + rank}, sizeof(double));
        }
    assert_ok(colld_record_reverse(record, in, out));
    assert_memory_equal(in, wanted, sizeof in);
    assert_memory_equal(out, (uint8_t[32]){0}, sizeof out);
    colld_record_free(record);
}

static void a_record_may_outlive_its_session(struct checker *checker) {
    colld_ad *ad;
    colld_record *record;
    assert_ok(colld_ad_create(checker->rank->world, NULL, &ad));
    assert_invalid(colld_ad_barrier(ad, NULL, NULL), "has no tape");
    assert_ok(colld_ad_barrier(ad, &record, NULL));
    assert_ok(colld_ad_free(ad));
    assert_invalid(colld_record_reverse(record, NULL, NULL), "has been freed");
    colld_record_free(record);
}

static colld_status double_it(void *data) {
    **(double **)data *= 2;
    return COLLD_OK;
}

/* x is summed over a pair or a lone rank, doubled, and then summed over all. */
static void sessions_share_a_tape(struct checker *checker) {
    int rank = checker->rank->rank;
    colld_tape *tape = checker->tape;
    colld_group *part;
    colld_ad *in_part;
    double x = 1, derivative = 1, *address = &derivative;
    assert_ok(colld_group_split(checker->rank->world, rank / 2, 0, &part));
    assert_ok(colld_ad_create(part, tape, &in_part));
    assert_ok(colld_tape_shadow(tape, &x, &derivative, sizeof x));
    assert_ok(colld_ad_allreduce(in_part, &x, &x, 1, COLLD_FLOAT64, COLLD_SUM, NULL, NULL));
    assert_ok(colld_tape_step(tape, double_it, double_it, &address, sizeof address));
    assert_ok(colld_ad_allreduce(checker->ad, &x, &x, 1, COLLD_FLOAT64, COLLD_SUM, NULL, NULL));
    assert_ok(colld_tape_tangent(tape, 0));
    assert_number(derivative, 10);
    derivative = rank == 0;
    assert_ok(colld_tape_reverse(tape, 0));
    assert_number(derivative, rank < 2 ? 4 : 2);
    assert_ok(colld_ad_free(in_part));
    assert_ok(colld_group_free(part));
    assert_invalid(colld_tape_reverse(tape, 0), "has been freed");
}

static void a_shadow_replaces_those_that_it_overlaps(struct checker *checker) {
    colld_tape *tape = checker->tape;
    double x[4] = {0}, old[4] = {0}, fresh[4] = {1, 1, 1, 1};
    for (int i = 0; i < 4; i++)
        assert_ok(colld_tape_shadow(tape, &x[i], &old[i], sizeof *x));
    assert_invalid(colld_ad_bcast(checker->ad, x, 2, COLLD_FLOAT64, 0, NULL, NULL), "one shadow");
    assert_ok(colld_tape_shadow(tape, x, fresh, sizeof x));
    for (int i = 0; i < 4; i++)
        assert_ok(colld_ad_bcast(checker->ad, &x[i], 1, COLLD_FLOAT64, 0, NULL, NULL));
    assert_ok(colld_tape_shadow(tape, &x[3], NULL, 1));
    assert_invalid(colld_ad_bcast(checker->ad, x, 1, COLLD_FLOAT64, 0, NULL, NULL), "one shadow");
    assert_ok(colld_tape_reverse(tape, 1));
    for (int i = 0; i < 4; i++)
        assert_number(fresh[i], i == 0 ? 1 : checker->rank->rank == 0 ? 3 : 0);
}

static colld_status cut_everything(void *data) {
    assert_invalid(colld_tape_cut(*(colld_tape **)data, 0), "what it has taped itself");
    return COLLD_OK;
}

static void a_tape_refuses_what_it_cannot_run(struct checker *checker) {
    colld_tape *tape = checker->tape;
    assert_ok(colld_tape_step(tape, NULL, cut_everything, &tape, sizeof(colld_tape *)));
    assert_invalid(colld_tape_tangent(tape, 0), "no function for this mode");
    assert_invalid(colld_tape_reverse(tape, 2), "past the tape's end");
    assert_ok(colld_tape_reverse(tape, 0));
    assert_true(colld_tape_bytes(tape) > 0);
    assert_ok(colld_tape_cut(tape, 0));
    assert_int_equal(colld_tape_bytes(tape), 0);
}

static void expect_failed_session(struct checker *checker) {
    assert_int_not_equal(colld_ad_free(checker->ad), COLLD_OK);
    checker->ad = NULL;
}

/* The rank that sees the mismatch first may abort the others before they do. */
static void tapes_that_differ_run_nothing(struct checker *checker) {
    int rank = checker->rank->rank;
    double x = 0, x_bar = 1;
    assert_ok(colld_tape_shadow(checker->tape, &x, &x_bar, sizeof x));
    if (rank == 0)
        assert_ok(colld_ad_send(checker->ad, &x, 1, COLLD_FLOAT64, 1, 0, NULL, NULL));
    size_t mark = colld_tape_mark(checker->tape);
    if (rank == 1)
        assert_ok(colld_ad_recv(checker->ad, &x, 1, COLLD_FLOAT64, 0, 0, NULL, NULL, NULL));
    colld_status status = colld_tape_reverse(checker->tape, mark);
    assert_status(status, status == COLLD_ERR_ABORTED ? status : COLLD_ERR_MISMATCH,
                  "cross a mark");
    assert_number(x_bar, 1);
    expect_failed_session(checker);
}

static colld_status fail_on_rank_1(void *data) {
    return *(int *)data == 1 ? colld_set_error(COLLD_ERR_RESOURCE, "the disk is full") : COLLD_OK;
}

static void a_step_that_fails_ends_the_sweep_everywhere(struct checker *checker) {
    int rank = checker->rank->rank;
    assert_ok(colld_ad_barrier(checker->ad, NULL, NULL));
    assert_ok(colld_tape_step(checker->tape, NULL, fail_on_rank_1, &rank, sizeof rank));
    rank_meet(checker->rank);
    assert_status(colld_tape_reverse(checker->tape, 0),
                  rank == 1 ? COLLD_ERR_RESOURCE : COLLD_ERR_ABORTED, "the disk is full");
    expect_failed_session(checker);
}

static size_t bytes_of_records(struct checker *checker, colld_ad_window *window, size_t count) {
    double *x = calloc(3 * count, sizeof *x);
    colld_record *records[3];
    assert_ok(
        colld_ad_allreduce(checker->ad, x, x, count, COLLD_FLOAT64, COLLD_SUM, &records[0], NULL));
    assert_ok(colld_ad_alltoall(checker->ad, x, x, count, COLLD_FLOAT64, &records[1], NULL));
    assert_ok(colld_ad_get(window, x, count, COLLD_FLOAT64, 0, 0));
    assert_ok(colld_ad_fence(window, &records[2]));
    size_t bytes = 0;
    for (size_t i = 0; i < ARRAY_LEN(records); i++) {
        bytes += colld_record_bytes(records[i]);
        colld_record_free(records[i]);
    }
    free(x);
    return bytes;
}

static void records_do_not_grow_with_the_count(struct checker *checker) {
    static double memory[1000];
    colld_record *first;
    colld_ad_window *window;
    assert_ok(colld_ad_window_create(checker->ad, memory, sizeof memory, &window));
    assert_ok(colld_ad_fence(window, &first));
    colld_record_free(first);
    size_t bytes = bytes_of_records(checker, window, 1);
    assert_int_equal(bytes_of_records(checker, window, ARRAY_LEN(memory)), bytes);
    assert_true(bytes_of_records(checker, window, 1) < bytes); /* The epoch is a repeat. */
    assert_ok(colld_ad_window_free(window));
}

#define ROW(body) \
    { #body, body }
static const struct row {
    const char *name;
    void (*body)(struct checker *checker);
} rows[] = {
    ROW(what_has_no_rule_is_refused),
    ROW(bad_arguments_leave_the_session_sound),
    ROW(ranks_may_differ_in_being_in_place),
    ROW(a_refused_access_is_not_recorded),
    ROW(zeros_nans_and_infinities_choose_as_the_values_do),
    ROW(alltoallw_may_mix_types_at_any_offset),
    ROW(a_record_may_outlive_its_session),
    ROW(sessions_share_a_tape),
    ROW(a_shadow_replaces_those_that_it_overlaps),
    ROW(a_tape_refuses_what_it_cannot_run),
    ROW(tapes_that_differ_run_nothing),
    ROW(a_step_that_fails_ends_the_sweep_everywhere),
    ROW(records_do_not_grow_with_the_count),
};

static void run_row(struct rank *rank) {
    struct checker checker = checker_start(rank);
    ((const struct row *)rank->context)->body(&checker);
    checker_finish(&checker);
}

static void holds_on_three_ranks(void **state) {
    ranks_run(shared_cluster(), (struct ranks_options){"010", run_row, .context = *state});
}

int main(void) {
    int failures = RUN_ROWS(rows, holds_on_three_ranks);
    return failures + (clusters_stop(NULL) != 0);
}
