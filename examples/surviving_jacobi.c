/* Solves a linear system by Jacobi's method, loses a rank on the way, and checks the answer.
 *
 *     cc surviving_jacobi.c $(pkg-config --cflags --libs colld-client) -lm -o solver
 *     colldctl run -n 4 --nodes 2 --keep-going -- ./solver 0
 *
 * Each argument names a rank that kills itself, ten sweeps after the one before. Every rank holds
 * the whole vector and updates a share of it, so the survivors need only share the rows out anew.
 */
#include <colld.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWNS = 512, SWEEPS = 100, SWEEPS_BETWEEN_DEATHS = 10 };
static const double ACCEPTED_ERROR = 1e-9;

typedef double vector[UNKNOWNS];

static void must(colld_status status) {
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The diagonal outweighs the rest of its row, so the method converges. */
static double coefficient(int row, int column) {
    return row == column ? 5 : 1.0 / ((row - column) * (row - column));
}

/* From which the problem is made. */
static double answer(int row) {
    return 1 + row % 7;
}

static double residual(const vector x, int row) {
    double sum = 0;
    for (int column = 0; column < UNKNOWNS; column++)
        sum += coefficient(row, column) * (answer(column) - x[column]);
    return sum;
}

/* Either all ranks advance `x` and return true, or none does. */
static bool sweep(colld_group *group, vector x) {
    vector next = {0};
    for (int row = colld_rank(group); row < UNKNOWNS; row += colld_size(group))
        next[row] = x[row] + residual(x, row) / coefficient(row, row);
    colld_status status =
        colld_allreduce(group, next, next, UNKNOWNS, COLLD_FLOAT64, COLLD_SUM, NULL);

    /* A call may succeed on some ranks and fail on others. */
    bool everywhere;
    must(colld_agree(group, status == COLLD_OK, &everywhere));
    if (everywhere)
        memcpy(x, next, sizeof next);
    return everywhere;
}

static void die_if_named(int rank, int sweeps, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (sweeps == i * SWEEPS_BETWEEN_DEATHS && rank == strtol(argv[i], NULL, 10))
            raise(SIGKILL);
}

static double largest_error(const vector x) {
    double largest = 0;
    for (int row = 0; row < UNKNOWNS; row++)
        largest = isnan(x[row]) ? INFINITY : fmax(largest, fabs(x[row] - answer(row)));
    return largest;
}

int main(int argc, char **argv) {
    colld_group *world;
    must(colld_join(NULL, &world));
    colld_group *group = world;
    vector x = {0};
    for (int sweeps = 0; sweeps < SWEEPS;) {
        die_if_named(colld_rank(world), sweeps, argc, argv);
        if (sweep(group, x))
            sweeps++;
        else
            must(colld_shrink(group, &group));
    }

    double error = largest_error(x);
    if (colld_rank(group) == 0)
        printf("%d of %d ranks finished, largest error %.1e: %s\n", colld_size(group),
               colld_size(world), error, error < ACCEPTED_ERROR ? "correct" : "WRONG");
    must(colld_leave(world)); /* It frees the groups too. */
    return error < ACCEPTED_ERROR ? EXIT_SUCCESS : EXIT_FAILURE;
}
