#include "colls/plan/builder.h"

#include "colls/plan/array.h"
#include "colls/plan/edges.h"

const char plan_out_of_memory[] = "out of memory";

struct builder {
    struct plan *plan;
    int round_count;
    int *round_ends;
    const char *problem; /* The first. Once it is set, the plan no longer changes. */
};

static void fail(struct builder *b, const char *problem) {
    if (!b->problem)
        b->problem = problem;
}

/* NULL if the builder has failed, now or before. */
static void *make_room(struct builder *b, void *items, int count, size_t item_bytes) {
    void *grown = b->problem ? NULL : array_grow(items, count, item_bytes);
    if (!grown)
        fail(b, plan_out_of_memory);
    return grown;
}

struct run plan_all(const struct builder *b) {
    return work(0, b->plan->work_blocks);
}

struct run plan_split(struct builder *b, int blocks) {
    struct plan *plan = b->plan;
    bool is_fixed = plan->family == FAMILY_BARRIER || family_has_block_per_rank(plan->family);
    if (blocks < 1 || (is_fixed && blocks != plan->work_blocks))
        fail(b, "the work area cannot have that many blocks");
    else if (plan->step_count > 0 || plan->scratch_blocks > 0)
        fail(b, "the work area is split after its first use");
    else
        plan->work_blocks = blocks;
    return plan_all(b);
}

static struct run normalise(const struct plan *plan, struct run run) {
    if (run.space != SPACE_SCRATCH)
        run.first = modulo(run.first, plan->work_blocks);
    return run;
}

static void add_scratch(struct builder *b, struct block_shape shape) {
    struct plan *plan = b->plan;
    struct block_shape *shapes =
        make_room(b, plan->scratch_shapes, plan->scratch_blocks, sizeof *shapes);
    if (!shapes)
        return;
    plan->scratch_shapes = shapes;
    shapes[plan->scratch_blocks++] = shape;
}

struct run plan_scratch_start(const struct builder *b) {
    return (struct run){SPACE_SCRATCH, b->plan->scratch_blocks, 0};
}

struct run plan_scratch_like(struct builder *b, struct run model) {
    struct run scratch = run_part(plan_scratch_start(b), 0, model.count);
    model = normalise(b->plan, model);
    if (model.count != 0 && !plan_has_run(b->plan, model))
        fail(b, "scratch is modelled on blocks that do not exist");
    for (int i = 0; i < model.count && !b->problem; i++)
        add_scratch(b, plan_run_shape(b->plan, model, i));
    return scratch;
}

struct run plan_scratch_for(struct builder *b, int source, int first, int count) {
    struct run scratch = run_part(plan_scratch_start(b), 0, count);
    int size = b->plan->participants;
    for (int i = 0; i < count; i++)
        add_scratch(b, (struct block_shape){modulo(source, size), modulo(first + i, size)});
    return scratch;
}

static void add_step(struct builder *b, struct step step) {
    struct plan *plan = b->plan;
    if (step.from.count == 0 && step.to.count == 0)
        return;
    step.from = normalise(plan, step.from);
    step.to = normalise(plan, step.to);
    fail(b, plan_check_step(plan, &step));

    struct step *steps = make_room(b, plan->steps, plan->step_count, sizeof *steps);
    if (!steps)
        return;
    plan->steps = steps;
    steps[plan->step_count++] = step;
}

void plan_send(struct builder *b, int peer, struct run from) {
    add_step(b, (struct step){.kind = STEP_SEND, .peer = peer, .from = from});
}

void plan_recv(struct builder *b, int peer, struct run to) {
    add_step(b, (struct step){.kind = STEP_RECV, .peer = peer, .to = to});
}

void plan_copy(struct builder *b, struct run from, struct run to) {
    add_step(b, (struct step){.kind = STEP_COPY, .peer = -1, .from = from, .to = to});
}

static void add_reduce(struct builder *b, struct run from, struct run to, bool to_is_left) {
    enum step_kind kind = b->plan->family == FAMILY_BARRIER ? STEP_COPY : STEP_REDUCE;
    add_step(b, (struct step){kind, .peer = -1, .from = from, .to = to, .to_is_left = to_is_left});
}

void plan_append(struct builder *b, struct run from, struct run to) {
    add_reduce(b, from, to, true);
}

void plan_prepend(struct builder *b, struct run from, struct run to) {
    add_reduce(b, from, to, false);
}

static void add_recv_reduce(struct builder *b, int peer, struct run to, bool to_is_left) {
    if (b->plan->family == FAMILY_BARRIER) {
        struct run token = plan_scratch_like(b, to);
        plan_recv(b, peer, token);
        plan_copy(b, token, to);
        return;
    }
    add_step(b, (struct step){STEP_RECV_REDUCE, .peer = peer, .to = to, .to_is_left = to_is_left});
}

void plan_recv_reduce(struct builder *b, int peer, struct run to) {
    add_recv_reduce(b, peer, to, b->plan->rank < peer);
}

void plan_recv_append(struct builder *b, int peer, struct run to) {
    add_recv_reduce(b, peer, to, true);
}

void plan_end_round(struct builder *b) {
    int *ends = make_room(b, b->round_ends, b->round_count, sizeof *ends);
    if (!ends)
        return;
    b->round_ends = ends;
    ends[b->round_count++] = b->plan->step_count;
}

static int compare_messages(const void *left, const void *right, void *context) {
    const struct step *steps = context;
    int a = *(const int *)left;
    int b = *(const int *)right;
    return steps[a].peer != steps[b].peer ? steps[a].peer - steps[b].peer : a - b;
}

/* Lists the sends, or the receives, by peer and gives them their ordinals. Returns how many. */
static int number_messages(struct plan *plan, bool sends, int *list) {
    int count = 0;
    for (int i = 0; i < plan->step_count; i++)
        if (step_has_peer(&plan->steps[i]) && (plan->steps[i].kind == STEP_SEND) == sends)
            list[count++] = i;
    qsort_r(list, count, sizeof *list, compare_messages, plan->steps);

    for (int i = 1; i < count; i++) {
        const struct step *previous = &plan->steps[list[i - 1]];
        struct step *step = &plan->steps[list[i]];
        step->ordinal = step->peer == previous->peer ? previous->ordinal + 1 : 0;
    }
    return count;
}

static void freeze(struct builder *b) {
    struct plan *plan = b->plan;
    plan->receives = array_create(plan->step_count, sizeof *plan->receives);
    if (!plan->receives || !edges_infer(plan, b->round_ends, b->round_count)) {
        fail(b, plan_out_of_memory);
        return;
    }
    number_messages(plan, true, plan->receives); /* Borrows the list, which comes next. */
    plan->receive_count = number_messages(plan, false, plan->receives);
}

struct plan *plan_build(enum family family, algorithm_function *write, struct team team,
                        const char **problem) {
    struct plan *plan = malloc(sizeof *plan);
    if (!plan) {
        *problem = plan_out_of_memory;
        return NULL;
    }
    *plan = (struct plan){
        .work_blocks = family_has_block_per_rank(family) ? team.size : 1,
        .family = family,
        .rank = team.rank,
        .participants = team.size,
    };
    if (!family_has_root(family))
        team.root = 0;

    struct builder b = {.plan = plan};
    write(&b, team);
    if (!b.problem)
        freeze(&b);
    free(b.round_ends);

    *problem = b.problem;
    if (!b.problem)
        return plan;
    plan_destroy(plan);
    return NULL;
}
