#include "colls/verify/cost.h"

#include "colls/algorithms/catalogue.h"
#include "colls/plan/array.h"
#include "colls/verify/schedule.h"

static void count_traffic(const struct plan *plan, bool sends, struct cost *cost) {
    int messages = 0;
    double blocks = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
        if (step_has_peer(step) && (step->kind == STEP_SEND) == sends) {
            messages++;
            blocks += sends ? step->from.count : step->to.count;
        }
    }
    cost->messages = MAX(cost->messages, messages);
    if (plan->family != FAMILY_BARRIER)
        cost->volume = MAX(cost->volume, blocks / plan->work_blocks);
}

static bool count_rounds(const struct schedule *schedule, struct cost *cost,
                         struct finding *finding) {
    int *rounds = array_create(schedule->event_count, sizeof *rounds); /* Until each event ends. */
    if (!rounds)
        return finding_out_of_memory(finding);

    for (int position = 0; position < schedule->event_count; position++) {
        int id = schedule->order[position];
        const struct event *event = &schedule->events[id];
        if (event->step->kind == STEP_SEND) {
            rounds[id]++;
            rounds[event->partner] = MAX(rounds[event->partner], rounds[id]);
        }
        for (int i = 0; i < event->step->dependent_count; i++) {
            int dependent = schedule_dependent(schedule, id, i);
            rounds[dependent] = MAX(rounds[dependent], rounds[id]);
        }
        cost->rounds = MAX(cost->rounds, rounds[id]);
    }
    free(rounds);
    return true;
}

bool cost_of_schedule(const struct schedule *schedule, struct cost *cost, struct finding *finding) {
    *cost = (struct cost){0};
    for (int rank = 0; rank < schedule->set->size; rank++) {
        count_traffic(schedule->set->plans[rank], true, cost);
        count_traffic(schedule->set->plans[rank], false, cost);
    }
    return count_rounds(schedule, cost, finding);
}

bool cost_count(int algorithm, struct team team, struct cost *cost, struct finding *finding) {
    const struct algorithm_info *info = algorithm_info(algorithm);
    struct plan_set *set = plan_set_create(info->family, info->write, team, finding);
    if (!set)
        return false;

    struct schedule schedule;
    bool ok = schedule_init(&schedule, set, finding) && cost_of_schedule(&schedule, cost, finding);
    schedule_fini(&schedule);
    plan_set_destroy(set);
    return ok;
}
