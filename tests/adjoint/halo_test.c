/* A nonlinear solver on a ring of cells must have the serial program's gradient, however it
 * exchanges its halo and whether it keeps its whole tape or recomputes from checkpoints. */
#include "tests/adjoint/verify.h"

#include <math.h>

enum { CELLS = 13, STEPS = 6, STEPS_PER_CHECKPOINT = 2 };
enum exchange { BY_MESSAGES, BY_PUT, BY_GET, EXCHANGES };

/* A band is cells 1 to `cells`, between two ghosts. */
typedef double band[CELLS + 2];

static double update(double left, double here, double right) {
    return here + 0.3 * (left - here) + 0.1 * right * sin(here);
}

static double initial_value(int cell) {
    return cos(cell * cell);
}

/* The sum of the squares at the end, with one cell's start moved. */
static double serial_cost(int moved, double distance) {
    double now[CELLS], next[CELLS], cost = 0;
    for (int i = 0; i < CELLS; i++)
        now[i] = initial_value(i) + (i == moved ? distance : 0);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < CELLS; i++)
            next[i] = update(now[(i + CELLS - 1) % CELLS], now[i], now[(i + 1) % CELLS]);
        memcpy(now, next, sizeof now);
    }
    for (int i = 0; i < CELLS; i++)
        cost += now[i] * now[i];
    return cost;
}

/* Differences of fourth order. */
static double serial_gradient(int cell) {
    const double h = 1e-3;
    return (8 * (serial_cost(cell, h) - serial_cost(cell, -h)) -
            (serial_cost(cell, 2 * h) - serial_cost(cell, -2 * h))) /
           (12 * h);
}

struct solver {
    struct checker checker;
    enum exchange exchange;
    colld_ad_window *window;
    int cells, left, right, left_cells;
    band value, adjoint;
};

/* What a step or a stretch of steps began with. */
struct snapshot {
    struct solver *solver;
    band value;
};

static void exchange_messages(struct solver *solver) {
    colld_ad *ad = solver->checker.ad;
    double *u = solver->value;
    colld_ad_request *requests[4];
    assert_ok(
        colld_ad_recv(ad, &u[0], 1, COLLD_FLOAT64, solver->left, 0, NULL, NULL, &requests[0]));
    assert_ok(colld_ad_recv(ad, &u[solver->cells + 1], 1, COLLD_FLOAT64, solver->right, 1, NULL,
                            NULL, &requests[1]));
    assert_ok(colld_ad_send(ad, &u[solver->cells], 1, COLLD_FLOAT64, solver->right, 0, NULL,
                            &requests[2]));
    assert_ok(colld_ad_send(ad, &u[1], 1, COLLD_FLOAT64, solver->left, 1, NULL, &requests[3]));
    assert_ok(colld_ad_wait_all(requests, ARRAY_LEN(requests)));
}

static void exchange_by_window(struct solver *solver) {
    colld_ad_window *window = solver->window;
    double *u = solver->value;
    size_t left_end = (size_t)solver->left_cells;
    assert_ok(colld_ad_fence(window, NULL));
    if (solver->exchange == BY_PUT) {
        assert_ok(colld_ad_put(window, &u[1], 1, COLLD_FLOAT64, solver->left, left_end + 1));
        assert_ok(colld_ad_put(window, &u[solver->cells], 1, COLLD_FLOAT64, solver->right, 0));
    } else {
        assert_ok(colld_ad_get(window, &u[0], 1, COLLD_FLOAT64, solver->left, left_end));
        assert_ok(colld_ad_get(window, &u[solver->cells + 1], 1, COLLD_FLOAT64, solver->right, 1));
    }
    assert_ok(colld_ad_fence(window, NULL));
}

static colld_status reverse_update(void *data) {
    const struct snapshot *before = data;
    struct solver *solver = before->solver;
    band written;
    memcpy(written, solver->adjoint, sizeof written);
    memset(&solver->adjoint[1], 0, (size_t)solver->cells * sizeof(double));
    for (int i = 1; i <= solver->cells; i++) {
        solver->adjoint[i - 1] += 0.3 * written[i];
        solver->adjoint[i] +=
            (0.7 + 0.1 * before->value[i + 1] * cos(before->value[i])) * written[i];
        solver->adjoint[i + 1] += 0.1 * sin(before->value[i]) * written[i];
    }
    return COLLD_OK;
}

static struct snapshot snapshot_of(struct solver *solver) {
    struct snapshot snapshot = {.solver = solver};
    memcpy(snapshot.value, solver->value, sizeof(band));
    return snapshot;
}

static void advance(struct solver *solver, int steps) {
    for (int step = 0; step < steps; step++) {
        (solver->exchange == BY_MESSAGES ? exchange_messages : exchange_by_window)(solver);
        struct snapshot before = snapshot_of(solver);
        for (int i = 1; i <= solver->cells; i++)
            solver->value[i] = update(before.value[i - 1], before.value[i], before.value[i + 1]);
        assert_ok(
            colld_tape_step(solver->checker.tape, NULL, reverse_update, &before, sizeof before));
    }
}

static colld_status recompute_and_reverse(void *data) {
    const struct snapshot *checkpoint = data;
    colld_tape *tape = checkpoint->solver->checker.tape;
    size_t mark = colld_tape_mark(tape);
    memcpy(checkpoint->solver->value, checkpoint->value, sizeof(band));
    advance(checkpoint->solver, STEPS_PER_CHECKPOINT);
    assert_ok(colld_tape_reverse(tape, mark));
    return colld_tape_cut(tape, mark);
}

static void advance_with_checkpoints(struct solver *solver) {
    colld_tape *tape = solver->checker.tape;
    for (int step = 0; step < STEPS; step += STEPS_PER_CHECKPOINT) {
        struct snapshot checkpoint = snapshot_of(solver);
        size_t mark = colld_tape_mark(tape);
        advance(solver, STEPS_PER_CHECKPOINT);
        assert_ok(colld_tape_cut(tape, mark));
        assert_ok(
            colld_tape_step(tape, NULL, recompute_and_reverse, &checkpoint, sizeof checkpoint));
    }
    assert_int_equal(colld_tape_mark(tape), STEPS / STEPS_PER_CHECKPOINT);
}

static int first_cell(int rank, int size) {
    return rank * CELLS / size;
}

static void check_gradient(struct solver *solver, bool checkpoints) {
    const struct rank *rank = solver->checker.rank;
    int first = first_cell(rank->rank, rank->size);
    rank_note(rank, "exchange %d, checkpoints %d", solver->exchange, checkpoints);
    for (int i = 0; i < solver->cells; i++)
        solver->value[i + 1] = initial_value(first + i);
    if (checkpoints)
        advance_with_checkpoints(solver);
    else
        advance(solver, STEPS);
    memset(solver->adjoint, 0, sizeof(band));
    for (int i = 1; i <= solver->cells; i++)
        solver->adjoint[i] = 2 * solver->value[i];
    assert_ok(colld_tape_reverse(solver->checker.tape, 0));
    assert_ok(colld_tape_cut(solver->checker.tape, 0));
    for (int i = 0; i < solver->cells; i++)
        if (!(fabs(solver->adjoint[i + 1] - serial_gradient(first + i)) < 1e-10))
            fail_msg("cell %d has %.12g, not %.12g", first + i, solver->adjoint[i + 1],
                     serial_gradient(first + i));
}

static void solve_in_each_way(struct rank *rank) {
    int size = rank->size, left = (rank->rank + size - 1) % size;
    struct solver solver = {checker_start(rank),
                            .cells =
                                first_cell(rank->rank + 1, size) - first_cell(rank->rank, size),
                            .left = left, .right = (rank->rank + 1) % size,
                            .left_cells = first_cell(left + 1, size) - first_cell(left, size)};
    assert_ok(colld_tape_shadow(solver.checker.tape, solver.value, solver.adjoint, sizeof(band)));
    assert_ok(
        colld_ad_window_create(solver.checker.ad, solver.value, sizeof(band), &solver.window));
    for (; solver.exchange < EXCHANGES; solver.exchange++) {
        check_gradient(&solver, false);
        check_gradient(&solver, true);
    }
    assert_ok(colld_ad_window_free(solver.window));
    checker_finish(&solver.checker);
}

static void the_gradient_is_the_serial_one(void **state) {
    (void)state;
    in_each_placement(solve_in_each_way);
}

int main(void) {
    const struct CMUnitTest tests[] = {CLUSTER_TEST(the_gradient_is_the_serial_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
