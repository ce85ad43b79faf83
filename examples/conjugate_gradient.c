/* Solves Poisson's equation on a square grid by conjugate gradients, and checks the answer.
 *
 *     cc conjugate_gradient.c $(pkg-config --cflags --libs colld-client) -lm -o solver
 *     colldctl run -n 4 --nodes 2 -- ./solver
 *
 * Each rank owns a band of rows. Dot products are allreduces. The matrix product needs the edge
 * rows of the neighbouring bands, which an allgather brings while the inner rows are computed. */
#include <colld.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 256, MAX_ITERATIONS = 10 * WIDTH };
static const double TOLERANCE = 1e-11; /* Of the residual, relative to the first. */
static const double ACCEPTED_ERROR = 1e-6;

typedef double row[WIDTH];

struct edges {
    row first;
    row last;
};

struct band {
    colld_group *world;
    int first_row;
    int rows;
    struct edges *edges; /* Of every rank. */
};

static void must(colld_status status) {
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Any memory would work. On this kind, colld makes no copies. */
static void *allocate(const struct band *band, size_t bytes) {
    void *memory;
    must(colld_alloc(band->world, bytes, &memory));
    return memset(memory, 0, bytes);
}

static double combine(const struct band *band, double value, colld_op op) {
    must(colld_allreduce(band->world, &value, &value, 1, COLLD_FLOAT64, op, NULL));
    return value;
}

static double dot(const struct band *band, row *a, row *b) {
    double sum = 0;
    for (int i = 0; i < band->rows; i++)
        for (int j = 0; j < WIDTH; j++)
            sum += a[i][j] * b[i][j];
    return combine(band, sum, COLLD_SUM);
}

/* result = a + factor * b */
static void add_scaled(const struct band *band, row *result, row *a, double factor, row *b) {
    for (int i = 0; i < band->rows; i++)
        for (int j = 0; j < WIDTH; j++)
            result[i][j] = a[i][j] + factor * b[i][j];
}

/* The five-point Laplacian, with zeros beyond the grid. */
static void apply_stencil(row result, const row above, const row here, const row below) {
    for (int j = 0; j < WIDTH; j++)
        result[j] = 4 * here[j] - above[j] - below[j] - (j > 0 ? here[j - 1] : 0) -
                    (j + 1 < WIDTH ? here[j + 1] : 0);
}

static void multiply(const struct band *band, row *result, row *vector) {
    int rank = colld_rank(band->world), last = band->rows - 1;
    memcpy(band->edges[rank].first, vector[0], sizeof(row));
    memcpy(band->edges[rank].last, vector[last], sizeof(row));
    colld_request *exchange;
    must(colld_allgather(band->world, band->edges, band->edges, 2 * WIDTH, COLLD_FLOAT64,
                         &exchange));
    for (int i = 1; i < last; i++)
        apply_stencil(result[i], vector[i - 1], vector[i], vector[i + 1]);
    must(colld_wait(exchange));

    static const row boundary;
    const double *above = rank > 0 ? band->edges[rank - 1].last : boundary;
    const double *below =
        rank + 1 < colld_size(band->world) ? band->edges[rank + 1].first : boundary;
    apply_stencil(result[0], above, vector[0], vector[1]);
    apply_stencil(result[last], vector[last - 1], vector[last], below);
}

/* Starts from x = 0, so `residual` comes in as the right-hand side. Returns the iterations. */
static int solve(const struct band *band, row *x, row *residual) {
    size_t bytes = (size_t)band->rows * sizeof(row);
    row *direction = memcpy(allocate(band, bytes), residual, bytes);
    row *product = allocate(band, bytes);
    double square = dot(band, residual, residual), goal = square * TOLERANCE * TOLERANCE;
    int iterations = 0;
    /* Every rank gets the same bits from an allreduce, so all stop together. */
    for (; square > goal && iterations < MAX_ITERATIONS; iterations++) {
        multiply(band, product, direction);
        double step = square / dot(band, direction, product), previous = square;
        add_scaled(band, x, x, step, direction);
        add_scaled(band, residual, residual, -step, product);
        square = dot(band, residual, residual);
        add_scaled(band, direction, residual, square / previous, direction);
    }
    must(colld_free(direction));
    must(colld_free(product));
    return iterations;
}

/* Row i of the answer from which the problem is made. */
static void fill_answer(row values, int i) {
    double y = (i + 1.0) / (WIDTH + 1);
    for (int j = 0; j < WIDTH; j++) {
        double x = (j + 1.0) / (WIDTH + 1);
        values[j] = 16 * x * (1 - x) * y * (1 - y) * exp(x - y);
    }
}

/* It uses no collective, so that a wrong exchange cannot cancel itself out. */
static void pose_problem(const struct band *band, row *right_side) {
    for (int i = 0; i < band->rows; i++) {
        row near[3];
        for (int k = 0; k < 3; k++)
            fill_answer(near[k], band->first_row + i + k - 1);
        apply_stencil(right_side[i], near[0], near[1], near[2]);
    }
}

static double largest_error(const struct band *band, row *x) {
    double largest = 0;
    for (int i = 0; i < band->rows; i++) {
        row answer;
        fill_answer(answer, band->first_row + i);
        for (int j = 0; j < WIDTH; j++)
            largest = isnan(x[i][j]) ? INFINITY : fmax(largest, fabs(x[i][j] - answer[j]));
    }
    return combine(band, largest, COLLD_MAX);
}

int main(void) {
    struct band band;
    must(colld_join(NULL, &band.world));
    int rank = colld_rank(band.world), size = colld_size(band.world);
    if (size > WIDTH / 2) {
        fprintf(stderr, "the grid has rows for at most %d ranks\n", WIDTH / 2);
        return EXIT_FAILURE;
    }
    band.first_row = rank * WIDTH / size;
    band.rows = (rank + 1) * WIDTH / size - band.first_row;
    band.edges = allocate(&band, (size_t)size * sizeof(struct edges));
    row *x = allocate(&band, (size_t)band.rows * sizeof(row));
    row *residual = allocate(&band, (size_t)band.rows * sizeof(row));

    pose_problem(&band, residual);
    int iterations = solve(&band, x, residual);
    double error = largest_error(&band, x);
    if (rank == 0)
        printf("%d unknowns on %d ranks: %d iterations, largest error %.1e: %s\n", WIDTH * WIDTH,
               size, iterations, error, error < ACCEPTED_ERROR ? "correct" : "WRONG");

    must(colld_free(residual));
    must(colld_free(x));
    must(colld_free(band.edges));
    must(colld_leave(band.world));
    return error < ACCEPTED_ERROR ? EXIT_SUCCESS : EXIT_FAILURE;
}
