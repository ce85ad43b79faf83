/* Checks that a plan's edges order every two steps that touch a block, if either writes it. It
 * shares no logic with the inference of those edges, so that it can catch that out. */
#include "colls/verify/bitsets.h"
#include "colls/verify/checks.h"

enum { NO_STEP = -1 };

struct sweep {
    const struct plan *plan;
    struct bitsets ancestors; /* By step, all that must finish before it. */
    int *writers;             /* By slot, the last that the sweep has passed. */
    struct finding *finding;
};

static void find_ancestors(const struct sweep *sweep) {
    for (int index = 0; index < sweep->plan->step_count; index++) {
        const struct step *step = &sweep->plan->steps[index];
        for (int i = 0; i < step->dependent_count; i++) {
            bitsets_merge(sweep->ancestors, step->dependents[i], index);
            bitsets_add(sweep->ancestors, step->dependents[i], index);
        }
    }
}

static bool check_run(const struct sweep *sweep, int step, struct run run, bool writes) {
    for (int i = 0; i < run.count; i++) {
        int *writer = &sweep->writers[plan_run_slot(sweep->plan, run, i)];
        int earlier = MIN(step, *writer);
        int later = MAX(step, *writer);
        if (*writer != NO_STEP && !bitsets_has(sweep->ancestors, later, earlier))
            return finding_set(sweep->finding, VERDICT_RACE,
                               "rank %d, step %d: shares a block with step %d, but does not wait",
                               sweep->plan->rank, later, earlier);
        if (writes)
            *writer = step;
    }
    return true;
}

/* Order is transitive, so a step need only be ordered with the nearest writer on either side. */
static bool check_nearest_writers(const struct sweep *sweep, bool forwards) {
    const struct plan *plan = sweep->plan;
    for (int slot = 0; slot < plan_slot_count(plan); slot++)
        sweep->writers[slot] = NO_STEP;

    for (int i = 0; i < plan->step_count; i++) {
        int step = forwards ? i : plan->step_count - 1 - i;
        if (!check_run(sweep, step, plan->steps[step].from, false) ||
            !check_run(sweep, step, plan->steps[step].to, true))
            return false;
    }
    return true;
}

bool check_races(const struct plan *plan, struct finding *finding) {
    struct sweep sweep = {
        .plan = plan,
        .ancestors = bitsets_create(plan->step_count, plan->step_count),
        .writers = array_create(plan_slot_count(plan), sizeof *sweep.writers),
        .finding = finding,
    };
    bool ok = false;
    if (sweep.ancestors.words && sweep.writers) {
        find_ancestors(&sweep);
        ok = check_nearest_writers(&sweep, true) && check_nearest_writers(&sweep, false);
    } else {
        finding_out_of_memory(finding);
    }
    free(sweep.ancestors.words);
    free(sweep.writers);
    return ok;
}
