/* Checks that look at a plan's steps one by one. */
#include "colls/plan/array.h"
#include "colls/verify/checks.h"

static const char *count_edges(const struct plan *plan, int index, int *incoming) {
    const struct step *step = &plan->steps[index];
    if (step->prerequisites != incoming[index])
        return "its prerequisites are miscounted";
    for (int i = 0; i < step->dependent_count; i++) {
        if (step->dependents[i] <= index || step->dependents[i] >= plan->step_count)
            return "a dependent is not a later step";
        incoming[step->dependents[i]]++;
    }
    return NULL;
}

bool check_form(const struct plan *plan, struct finding *finding) {
    int *incoming = array_create(plan->step_count, sizeof *incoming);
    if (!incoming)
        return finding_out_of_memory(finding);

    const char *problem = NULL;
    for (int i = 0; i < plan->step_count && !problem; i++) {
        problem = plan_check_step(plan, &plan->steps[i]);
        if (!problem)
            problem = count_edges(plan, i, incoming);
        if (problem)
            finding_set(finding, VERDICT_MALFORMED, "rank %d, step %d: %s", plan->rank, i, problem);
    }
    free(incoming);
    return !problem;
}

static bool knows_sizes(const struct plan *plan, int root, struct run run) {
    for (int i = 0; i < run.count; i++) {
        struct block_shape shape = plan_run_shape(plan, run, i);
        int other_end = plan->family == FAMILY_ALLTOALL ? shape.source : root;
        if (plan->rank != shape.index && plan->rank != other_end)
            return false;
    }
    return true;
}

bool check_own_blocks(const struct plan *plan, int root, struct finding *finding) {
    for (int i = 0; i < plan->step_count; i++)
        if (!knows_sizes(plan, root, plan->steps[i].from) ||
            !knows_sizes(plan, root, plan->steps[i].to))
            return finding_set(finding, VERDICT_FOREIGN_BLOCK,
                               "rank %d, step %d: handles a block whose size it cannot know",
                               plan->rank, i);
    return true;
}
