/* Finds the heat that a plate began with, from how warm it is later, by gradient descent.
 *
 *     cc heat_inverse.c $(pkg-config --cflags --libs colld-client) -lm -o heat-inverse
 *     colldctl run -n 4 --nodes 2 -- ./heat-inverse [IMAGE]
 *
 * The image, by default heat-inverse.pgm, shows the true field, the observed and the recovered.
 *
 * Each rank owns a band of rows, and puts the heat that leaves it into its neighbours' windows.
 * Only the two local steps have adjoints written by hand: the tape reverses the communication. No
 * sum depends on where the bands are cut, so any number of ranks prints the same digits. */
#include <colld_adjoint.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 96, TIME_STEPS = 16, ITERATIONS = 100, PANELS = 3 };
static const double DIFFUSION = 0.2;
static const double STEP_LENGTH = 1.9; /* Diffusion amplifies nothing, so any below 2 descends. */

typedef double row[WIDTH];

/* `flow` is what each cell gives to the cells above and below. Rows 0 and `rows + 1` are the
 * neighbours'. There are two, so that the next step's puts do not land in the one being read. */
struct state {
    row heat[WIDTH];
    row flow[2][WIDTH + 2];
};

struct plate {
    colld_group *world;
    colld_tape *tape;
    colld_ad *ad;
    colld_ad_window *window;
    int bands; /* Ranks beyond the number of rows have none. */
    int rows;
    struct state value;
    struct state adjoint;
};

struct step {
    struct plate *plate;
    int turn;
};

static void must(colld_status status) {
    if (status != COLLD_OK) {
        fprintf(stderr, "%s\n", colld_last_error());
        exit(EXIT_FAILURE);
    }
}

static int first_row(const struct plate *plate, int rank) {
    return rank < plate->bands ? rank * WIDTH / plate->bands : WIDTH;
}

static int rows_of(const struct plate *plate, int rank) {
    return first_row(plate, rank + 1) - first_row(plate, rank);
}

/* The local steps, each followed by its adjoint */

static void emit(struct plate *plate, int turn) {
    for (int i = 0; i < plate->rows; i++)
        for (int j = 0; j < WIDTH; j++)
            plate->value.flow[turn][i + 1][j] = DIFFUSION * plate->value.heat[i][j];
}

static colld_status reverse_emit(void *data) {
    const struct step *step = data;
    struct state *adjoint = &step->plate->adjoint;
    for (int i = 0; i < step->plate->rows; i++)
        for (int j = 0; j < WIDTH; j++) {
            adjoint->heat[i][j] += DIFFUSION * adjoint->flow[step->turn][i + 1][j];
            adjoint->flow[step->turn][i + 1][j] = 0;
        }
    return COLLD_OK;
}

/* It is symmetric, and so its own adjoint. */
static void spread_sideways(row heat) {
    double left = 0;
    for (int j = 0; j < WIDTH; j++) {
        double here = heat[j], right = j + 1 < WIDTH ? heat[j + 1] : 0;
        heat[j] = (1 - 4 * DIFFUSION) * here + DIFFUSION * (left + right);
        left = here;
    }
}

static void absorb(struct plate *plate, int turn) {
    row *flow = plate->value.flow[turn];
    for (int i = 0; i < plate->rows; i++) {
        spread_sideways(plate->value.heat[i]);
        for (int j = 0; j < WIDTH; j++)
            plate->value.heat[i][j] += flow[i][j] + flow[i + 2][j];
    }
}

static colld_status reverse_absorb(void *data) {
    const struct step *step = data;
    struct state *adjoint = &step->plate->adjoint;
    for (int i = 0; i < step->plate->rows; i++) {
        for (int j = 0; j < WIDTH; j++) {
            adjoint->flow[step->turn][i][j] += adjoint->heat[i][j];
            adjoint->flow[step->turn][i + 2][j] += adjoint->heat[i][j];
        }
        spread_sideways(adjoint->heat[i]);
    }
    return COLLD_OK;
}

/* The solver */

static void put_row(struct plate *plate, int turn, int from, int target, int to) {
    must(colld_ad_put(plate->window, plate->value.flow[turn][from], WIDTH, COLLD_FLOAT64, target,
                      (size_t)(turn * (WIDTH + 2) + to) * WIDTH));
}

static void simulate(struct plate *plate, row *start) {
    int rank = colld_rank(plate->world);
    memcpy(plate->value.heat, start, (size_t)plate->rows * sizeof(row));
    must(colld_tape_cut(plate->tape, 0));
    for (int time = 0; time < TIME_STEPS; time++) {
        struct step step = {plate, time % 2};
        emit(plate, step.turn);
        must(colld_tape_step(plate->tape, NULL, reverse_emit, &step, sizeof step));
        if (rank > 0 && rank < plate->bands)
            put_row(plate, step.turn, 1, rank - 1, rows_of(plate, rank - 1) + 1);
        if (rank + 1 < plate->bands)
            put_row(plate, step.turn, plate->rows, rank + 1, 0);
        must(colld_ad_fence(plate->window, NULL));
        absorb(plate, step.turn);
        must(colld_tape_step(plate->tape, NULL, reverse_absorb, &step, sizeof step));
    }
}

/* Half the sum of the squared errors. Each rank seeds the adjoint with the errors in its band. */
static double seed_misfit(struct plate *plate, row *observed) {
    double by_row[WIDTH] = {0}, misfit = 0;
    int first = first_row(plate, colld_rank(plate->world));
    memset(&plate->adjoint, 0, sizeof plate->adjoint);
    for (int i = 0; i < plate->rows; i++)
        for (int j = 0; j < WIDTH; j++) {
            double error = plate->adjoint.heat[i][j] = plate->value.heat[i][j] - observed[i][j];
            by_row[first + i] += error * error / 2;
        }
    must(colld_allreduce(plate->world, by_row, by_row, WIDTH, COLLD_FLOAT64, COLLD_SUM, NULL));
    for (int i = 0; i < WIDTH; i++)
        misfit += by_row[i];
    return misfit;
}

static void descend(struct plate *plate, row *observed, row *guess) {
    for (int iteration = 1; iteration <= ITERATIONS; iteration++) {
        simulate(plate, guess);
        double misfit = seed_misfit(plate, observed);
        if (colld_rank(plate->world) == 0)
            printf("iteration %d misfit %.12e\n", iteration, misfit);
        must(colld_tape_reverse(plate->tape, 0));
        for (int i = 0; i < plate->rows; i++)
            for (int j = 0; j < WIDTH; j++)
                guess[i][j] -= STEP_LENGTH * plate->adjoint.heat[i][j];
    }
}

/* The problem and its picture */

static double bump(double distance) {
    return exp(-distance * distance / 6);
}

/* Two rings, and a spot inside them. */
static double true_heat(int i, int j) {
    double radius = hypot(i - WIDTH / 2.0, j - WIDTH / 2.0);
    return bump(radius - 34) + bump(radius - 24) + bump(hypot(i - 42, j - 54) / 2);
}

static _Noreturn void cannot_write(const char *path) {
    fprintf(stderr, "cannot write %s: %s\n", path, strerror(errno));
    exit(EXIT_FAILURE);
}

/* Each rank paints its band on black. Only rank 0 has the file. */
static void draw(const struct plate *plate, row fields[PANELS][WIDTH], FILE *image) {
    static uint8_t pixels[WIDTH][PANELS][WIDTH];
    int first = first_row(plate, colld_rank(plate->world));
    for (int panel = 0; panel < PANELS; panel++)
        for (int i = 0; i < plate->rows; i++)
            for (int j = 0; j < WIDTH; j++)
                pixels[first + i][panel][j] =
                    (uint8_t)(255 * fmin(fmax(fields[panel][i][j], 0), 1));
    must(
        colld_reduce(plate->world, pixels, pixels, sizeof pixels, COLLD_UINT8, COLLD_MAX, 0, NULL));
    if (image) {
        fprintf(image, "P5\n%d %d\n255\n", PANELS * WIDTH, WIDTH);
        fwrite(pixels, sizeof pixels, 1, image);
    }
}

static void plate_open(struct plate *plate) {
    must(colld_join(NULL, &plate->world));
    plate->bands = colld_size(plate->world) < WIDTH ? colld_size(plate->world) : WIDTH;
    plate->rows = rows_of(plate, colld_rank(plate->world));
    must(colld_tape_create(&plate->tape));
    must(colld_tape_shadow(plate->tape, &plate->value, &plate->adjoint, sizeof plate->value));
    must(colld_ad_create(plate->world, plate->tape, &plate->ad));
    must(colld_ad_window_create(plate->ad, plate->value.flow, sizeof plate->value.flow,
                                &plate->window));
    must(colld_ad_fence(plate->window, NULL));
}

static void plate_close(struct plate *plate) {
    must(colld_ad_window_free(plate->window));
    must(colld_ad_free(plate->ad));
    colld_tape_free(plate->tape);
    must(colld_leave(plate->world));
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        bool asked = strcmp(argv[1], "--help") == 0;
        fprintf(asked ? stdout : stderr, "Usage: colldctl run -n RANKS -- %s [IMAGE.pgm]\n",
                argv[0]);
        return asked ? EXIT_SUCCESS : 2;
    }
    static struct plate plate;
    static row fields[PANELS][WIDTH];
    row *truth = fields[0], *observed = fields[1], *guess = fields[2];
    const char *path = argc == 2 ? argv[1] : "heat-inverse.pgm";
    FILE *image = NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    plate_open(&plate);
    if (colld_rank(plate.world) == 0 && !(image = fopen(path, "wb")))
        cannot_write(path);

    for (int i = 0; i < plate.rows; i++)
        for (int j = 0; j < WIDTH; j++)
            truth[i][j] = true_heat(first_row(&plate, colld_rank(plate.world)) + i, j);
    simulate(&plate, truth);
    memcpy(observed, plate.value.heat, (size_t)plate.rows * sizeof(row));
    descend(&plate, observed, guess);

    draw(&plate, fields, image);
    plate_close(&plate);
    if (image && (ferror(image) || fclose(image) != 0))
        cannot_write(path);
    return EXIT_SUCCESS;
}
