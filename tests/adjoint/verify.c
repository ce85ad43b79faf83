#include "tests/adjoint/verify.h"

#include "tests/support/buffer.h"

#include <math.h>

/* Every number of ranks divides it, which keeps averages exact. */
enum { UNIT = 60 };
static const double STEP = 1e-7;
static const double TIE_BREAK = 1e-3; /* Far more than a step moves a value. */

struct trial {
    struct checker *checker;
    const struct program *program;
    struct run run;
    size_t bytes;
    double *values, *tangents, *adjoints;
};

void run_keep(struct run *run, const struct kept *kept) {
    if (!run->ad || run->taped)
        return;
    assert_non_null(kept->record);
    assert_true(run->kept_count < MOST_KEPT);
    run->kept[run->kept_count++] = *kept;
}

struct checker checker_start(struct rank *rank) {
    struct checker checker = {.rank = rank};
    assert_ok(colld_tape_create(&checker.tape));
    assert_ok(colld_ad_create(rank->world, checker.tape, &checker.ad));
    return checker;
}

void checker_finish(struct checker *checker) {
    assert_ok(colld_ad_free(checker->ad));
    colld_tape_free(checker->tape);
}

/* So few different values give many ties and zeros. */
static double *draw(const struct trial *trial, uint64_t purpose, int most, int unit) {
    const struct checker *checker = trial->checker;
    struct dice dice = dice_for(checker->checks, (uint64_t)checker->rank->rank, purpose);
    double *numbers = malloc((trial->program->elements + 1) * sizeof *numbers);
    for (size_t i = 0; i < trial->program->elements; i++)
        numbers[i] = ((int)dice_roll(&dice, 2 * (uint64_t)most + 1) - most) * unit;
    return numbers;
}

static void store(const struct trial *trial, void *state, const double *numbers) {
    for (size_t i = 0; i < trial->program->elements; i++)
        if (trial->run.type == COLLD_FLOAT32)
            ((float *)state)[i] = (float)numbers[i];
        else
            ((double *)state)[i] = numbers[i];
}

static double load(const struct trial *trial, const void *state, size_t i) {
    return trial->run.type == COLLD_FLOAT32 ? ((const float *)state)[i]
                                            : ((const double *)state)[i];
}

static void run_kept(const struct run *derivatives, const struct kept *kept, bool reverse) {
    void *in = run_at(derivatives, kept->in);
    void *out = run_at(derivatives, kept->out);
    void *buffers[MOST_ACCESSES];
    for (size_t i = 0; i < kept->access_count; i++)
        buffers[i] = run_at(derivatives, kept->accesses[i]);
    if (kept->is_fence)
        assert_ok((reverse ? colld_record_reverse_epoch : colld_record_tangent_epoch)(
            kept->record, out, buffers, kept->access_count));
    else if (reverse)
        assert_ok(colld_record_reverse(kept->record, in, out));
    else
        assert_ok(colld_record_tangent(kept->record, in, out));
}

/* The run's state is by now that of the derivatives. */
static void sweep(const struct trial *trial, const double *seeds, bool reverse) {
    const struct run *run = &trial->run;
    store(trial, run->state, seeds);
    if (run->taped)
        assert_ok((reverse ? colld_tape_reverse : colld_tape_tangent)(trial->checker->tape, 0));
    for (size_t i = 0; i < run->kept_count; i++)
        run_kept(run, &run->kept[reverse ? run->kept_count - 1 - i : i], reverse);
}

/* Plain calls on doubles. Ties are moved apart so that the lowest rank wins. */
static double *evaluate(const struct trial *trial, double step) {
    const struct program *program = trial->program;
    const struct rank *rank = trial->checker->rank;
    double handicap = program->op == COLLD_MIN   ? TIE_BREAK
                      : program->op == COLLD_MAX ? -TIE_BREAK
                                                 : 0;
    double *state = malloc((program->elements + 1) * sizeof *state);
    for (size_t i = 0; i < program->elements; i++)
        state[i] =
            trial->values[i] + (step != 0 ? handicap * rank->rank + step * trial->tangents[i] : 0);
    program->run(&(struct run){rank->world, .type = COLLD_FLOAT64, .state = (uint8_t *)state},
                 program->context);
    return state;
}

static void check_values(const struct trial *trial) {
    double *plain = evaluate(trial, 0);
    for (size_t i = 0; i < trial->program->elements; i++)
        if (!(fabs(load(trial, trial->run.state, i) - plain[i]) < 1e-6))
            fail_msg("element %zu is %g, not %g", i, load(trial, trial->run.state, i), plain[i]);
    free(plain);
}

/* A wrong tangent is wrong by a whole number. */
static void check_differences(const struct trial *trial) {
    double *above = evaluate(trial, STEP);
    double *below = evaluate(trial, -STEP);
    for (size_t i = 0; i < trial->program->elements; i++) {
        double slope = (above[i] - below[i]) / (2 * STEP);
        if (!(fabs(load(trial, trial->run.state, i) - slope) < 1e-3))
            fail_msg("tangent %zu is %g, not %g", i, load(trial, trial->run.state, i), slope);
    }
    free(above);
    free(below);
}

static double dot(const struct trial *trial, const double *numbers) {
    double sum = 0;
    for (size_t i = 0; i < trial->program->elements; i++)
        sum += load(trial, trial->run.state, i) * numbers[i];
    return sum;
}

/* The reverse runs before and after the tangent, and so must leave the records as they were. */
static void check_derivatives(const struct trial *trial) {
    double products[3];
    sweep(trial, trial->adjoints, true);
    products[0] = dot(trial, trial->tangents);
    sweep(trial, trial->tangents, false);
    products[1] = dot(trial, trial->adjoints);
    check_differences(trial);
    sweep(trial, trial->adjoints, true);
    products[2] = dot(trial, trial->tangents);
    assert_ok(
        colld_allreduce(trial->run.group, products, products, 3, COLLD_FLOAT64, COLLD_SUM, NULL));
    if (products[0] != products[1] || products[2] != products[1])
        fail_msg("the tangent gives %.17g, and the reverse %.17g and then %.17g", products[1],
                 products[0], products[2]);
}

void checker_verify(struct checker *checker, const struct program *program, colld_type type,
                    bool taped) {
    colld_group *world = checker->rank->world;
    struct trial trial = {checker,
                          program,
                          {world, checker->ad, taped, .type = type},
                          .bytes = (program->elements + 1) * sizeof(double)};
    checker->checks++;
    trial.values = draw(&trial, 0, 2, 1);
    trial.tangents = draw(&trial, 1, 9, UNIT);
    trial.adjoints = draw(&trial, 2, 9, UNIT);
    bool shared = checker->checks % 3 == 0;
    uint8_t *values = trial.run.state = buffer_allocate(world, trial.bytes, shared);
    uint8_t *derivatives = buffer_allocate(world, trial.bytes, shared);
    assert_ok(colld_tape_shadow(checker->tape, values, derivatives, trial.bytes));

    store(&trial, values, trial.values);
    program->run(&trial.run, program->context);
    check_values(&trial);
    memset(values, 0xff, trial.bytes); /* No rule may need them. */
    trial.run.state = derivatives;
    check_derivatives(&trial);

    assert_ok(colld_tape_cut(checker->tape, 0));
    for (size_t i = 0; i < trial.run.kept_count; i++)
        colld_record_free(trial.run.kept[i].record);
    buffer_free(values, shared);
    buffer_free(derivatives, shared);
    free(trial.values);
    free(trial.tangents);
    free(trial.adjoints);
}

const struct cluster *shared_cluster(void) {
    static struct cluster *cluster;
    if (!cluster)
        cluster = cluster_start((struct cluster_options){.nodes = 2});
    return cluster;
}

void in_each_placement(rank_fn *body) {
    struct cluster *cluster = cluster_start((struct cluster_options){.nodes = 3});
    const char *const *placement = WORDS("0", "00", "01", "012", "0000", "00101", "012210");
    for (; *placement; placement++)
        ranks_run(cluster, (struct ranks_options){*placement, .body = body});
}
