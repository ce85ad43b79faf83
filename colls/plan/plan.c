#include "colls/plan/plan.h"

#include <stdlib.h>

void plan_destroy(struct plan *plan) {
    if (!plan)
        return;
    free(plan->steps);
    free(plan->scratch_shapes);
    free(plan->first_writer);
    free(plan->receives);
    free(plan->edges);
    free(plan);
}

int plan_find_receive(const struct plan *plan, int peer, int ordinal) {
    int low = 0;
    int high = plan->receive_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        const struct step *step = &plan->steps[plan->receives[middle]];
        if (step->peer == peer && step->ordinal == ordinal)
            return plan->receives[middle];
        if (step->peer < peer || (step->peer == peer && step->ordinal < ordinal))
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

/* A family's collectives agree on everything that is asked of it here. */
static const struct collective_info *family_member(enum family family) {
    const struct collective_info *info = collectives;
    while (info->family != family)
        info++;
    return info;
}

bool family_has_block_per_rank(enum family family) {
    return collective_is_per_rank(family_member(family));
}

bool family_has_root(enum family family) {
    return collective_has_root(family_member(family));
}

struct block_shape plan_run_shape(const struct plan *plan, struct run run, int i) {
    int block = plan_run_block(plan, run, i);
    if (run.space == SPACE_SCRATCH)
        return plan->scratch_shapes[block];
    if (plan->family != FAMILY_ALLTOALL)
        return (struct block_shape){.index = block};
    if (run.space == SPACE_OUTGOING)
        return (struct block_shape){.source = plan->rank, .index = block};
    return (struct block_shape){.source = block, .index = plan->rank};
}

bool plan_shapes_match(const struct plan *plan, struct run run, const struct plan *other_plan,
                       struct run other) {
    if (run.count != other.count)
        return false;
    for (int i = 0; i < run.count; i++) {
        struct block_shape a = plan_run_shape(plan, run, i);
        struct block_shape b = plan_run_shape(other_plan, other, i);
        if (a.source != b.source || a.index != b.index)
            return false;
    }
    return true;
}

bool plan_has_run(const struct plan *plan, struct run run) {
    if (run.first < 0 || run.count < 1)
        return false;
    if (run.space == SPACE_SCRATCH)
        return run.count <= plan->scratch_blocks - run.first;
    if (run.space == SPACE_OUTGOING && plan->family != FAMILY_ALLTOALL)
        return false;
    return run.first < plan->work_blocks && run.count <= plan->work_blocks;
}

static bool run_contains(const struct plan *plan, struct run run, int block) {
    int offset = block - run.first;
    if (offset < 0 && run.space != SPACE_SCRATCH)
        offset += plan->work_blocks;
    return offset >= 0 && offset < run.count;
}

static bool runs_overlap(const struct plan *plan, struct run a, struct run b) {
    return a.space == b.space && (run_contains(plan, a, b.first) || run_contains(plan, b, a.first));
}

const char *plan_check_step(const struct plan *plan, const struct step *step) {
    if ((step_has_from(step) && !plan_has_run(plan, step->from)) ||
        (step_has_to(step) && !plan_has_run(plan, step->to)))
        return "a step names blocks that do not exist";
    if (step_has_to(step) && step->to.space == SPACE_OUTGOING)
        return "a step writes an outgoing block";

    if (step_has_peer(step)) {
        if (step->peer < 0 || step->peer >= plan->participants)
            return "a message names a peer that does not exist";
        return step->peer == plan->rank ? "a participant exchanges a message with itself" : NULL;
    }
    if (runs_overlap(plan, step->from, step->to))
        return "the two runs of a step overlap";
    if (!plan_shapes_match(plan, step->from, plan, step->to))
        return "the two runs of a step differ in shape";
    return NULL;
}
