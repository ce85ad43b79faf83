#include "colls/plan/edges.h"

#include "colls/plan/array.h"

enum { NONE = -1 };

struct reading {
    int step;
    int previous; /* The reading of the same block before this one. */
};

/* What the next step to touch a block must wait for. */
struct history {
    int writer;
    int last_reading; /* Since that write. */
};

/* The steps are walked twice: to count the edges, and with plan->edges allocated, to store them. */
struct walk {
    struct plan *plan;
    struct history *histories; /* By slot. */
    struct reading *readings;
    int reading_count;
    int *last_dependent; /* By step, so that many blocks in common make only one edge. */
};

static void add_edge(struct walk *walk, int earlier, int later) {
    if (earlier == NONE || walk->last_dependent[earlier] == later)
        return;
    walk->last_dependent[earlier] = later;

    struct plan *plan = walk->plan;
    struct step *step = &plan->steps[earlier];
    if (plan->edges) {
        plan->edges[step->dependents - plan->edges + step->dependent_count] = later;
        plan->steps[later].prerequisites++;
    }
    step->dependent_count++;
}

static void note_read(struct walk *walk, int step, int slot) {
    struct history *history = &walk->histories[slot];
    add_edge(walk, history->writer, step);
    walk->readings[walk->reading_count] = (struct reading){step, history->last_reading};
    history->last_reading = walk->reading_count++;
}

static void note_write(struct walk *walk, int step, int slot) {
    struct history *history = &walk->histories[slot];
    if (history->last_reading == NONE) /* Otherwise the readers already wait for the writer. */
        add_edge(walk, history->writer, step);
    for (int i = history->last_reading; i != NONE; i = walk->readings[i].previous)
        add_edge(walk, walk->readings[i].step, step);
    *history = (struct history){step, NONE};

    struct plan *plan = walk->plan;
    if (slot < plan->work_blocks)
        plan->first_writer[slot] = MIN(plan->first_writer[slot], step);
}

static void note_blocks(struct walk *walk, int index) {
    const struct step *step = &walk->plan->steps[index];
    for (int i = 0; i < step->from.count; i++)
        note_read(walk, index, plan_run_slot(walk->plan, step->from, i));
    for (int i = 0; i < step->to.count; i++)
        note_write(walk, index, plan_run_slot(walk->plan, step->to, i));
}

static void walk_reset(struct walk *walk) {
    struct plan *plan = walk->plan;
    walk->reading_count = 0;
    for (int slot = 0; slot < plan_slot_count(plan); slot++)
        walk->histories[slot] = (struct history){NONE, NONE};
    for (int block = 0; block < plan->work_blocks; block++)
        plan->first_writer[block] = plan->step_count;
    for (int step = 0; step < plan->step_count; step++) {
        walk->last_dependent[step] = NONE;
        plan->steps[step].dependent_count = 0;
    }
}

static void walk_steps(struct walk *walk, const int *round_ends, int round_count) {
    walk_reset(walk);
    int round = 0;
    int previous_first = 0; /* The round before the current one. */
    int previous_end = 0;
    for (int step = 0; step < walk->plan->step_count; step++) {
        for (; round < round_count && round_ends[round] == step; round++) {
            previous_first = previous_end;
            previous_end = step;
        }
        note_blocks(walk, step);
        if (walk->plan->steps[step].kind == STEP_SEND)
            for (int earlier = previous_first; earlier < previous_end; earlier++)
                add_edge(walk, earlier, step);
    }
}

static bool allocate_edges(struct plan *plan) {
    size_t count = 0;
    for (int i = 0; i < plan->step_count; i++)
        count += plan->steps[i].dependent_count;
    plan->edges = array_create(count, sizeof *plan->edges);
    if (!plan->edges)
        return false;

    const int *next = plan->edges;
    for (int i = 0; i < plan->step_count; i++) {
        plan->steps[i].dependents = next;
        next += plan->steps[i].dependent_count;
    }
    return true;
}

bool edges_infer(struct plan *plan, const int *round_ends, int round_count) {
    size_t reads = 0;
    for (int i = 0; i < plan->step_count; i++)
        reads += plan->steps[i].from.count;

    struct walk walk = {
        .plan = plan,
        .histories = array_create(plan_slot_count(plan), sizeof *walk.histories),
        .readings = reads <= INT_MAX ? array_create(reads, sizeof *walk.readings) : NULL,
        .last_dependent = array_create(plan->step_count, sizeof *walk.last_dependent),
    };
    plan->first_writer = array_create(plan->work_blocks, sizeof *plan->first_writer);
    if (walk.histories && walk.readings && walk.last_dependent && plan->first_writer) {
        walk_steps(&walk, round_ends, round_count);
        if (allocate_edges(plan))
            walk_steps(&walk, round_ends, round_count);
    }
    free(walk.histories);
    free(walk.readings);
    free(walk.last_dependent);
    return plan->edges != NULL;
}
