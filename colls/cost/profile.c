#include "colls/cost/profile.h"

#include "colls/algorithms/catalogue.h"
#include "colls/plan/array.h"
#include "colls/verify/schedule.h"

static double run_volume(const struct plan *plan, struct run run) {
    return plan->family == FAMILY_BARRIER ? 0 : (double)run.count / plan->work_blocks;
}

static double reduced_volume(const struct plan *plan) {
    double volume = 0;
    for (int i = 0; i < plan->step_count; i++)
        if (step_reduces(&plan->steps[i]))
            volume += run_volume(plan, plan->steps[i].to);
    return volume;
}

/* Plays the schedule on links that carry one work area in unit time, with no latency. */
static bool count_path_volume(const struct schedule *schedule, double *longest) {
    double *ends = array_create(schedule->event_count + schedule->set->size, sizeof *ends);
    if (!ends)
        return false;
    double *link_free = ends + schedule->event_count;

    for (int position = 0; position < schedule->event_count; position++) {
        int id = schedule->order[position];
        const struct event *event = &schedule->events[id];
        if (event->step->kind == STEP_SEND) {
            double *link = &link_free[event->plan->rank];
            *link = ends[id] = MAX(ends[id], *link) + run_volume(event->plan, event->step->from);
            ends[event->partner] = MAX(ends[event->partner], ends[id]);
        }
        for (int i = 0; i < event->step->dependent_count; i++) {
            double *start = &ends[schedule_dependent(schedule, id, i)];
            *start = MAX(*start, ends[id]);
        }
        *longest = MAX(*longest, ends[id]);
    }
    free(ends);
    return true;
}

bool profile_count(int algorithm, struct team team, struct profile *profile) {
    const struct algorithm_info *info = algorithm_info(algorithm);
    struct finding finding;
    *profile = (struct profile){0};
    if (team.size > MAX_PROFILED_PARTICIPANTS ||
        !cost_count(algorithm, team, &profile->busiest, &finding))
        return false;
    struct plan_set *set = plan_set_create(info->family, info->write, team, &finding);
    if (!set)
        return false;

    for (int rank = 0; rank < set->size; rank++)
        profile->reduced = MAX(profile->reduced, reduced_volume(set->plans[rank]));
    profile->path_volume = profile->busiest.volume;
    struct schedule schedule;
    bool counted = schedule_init(&schedule, set, &finding) &&
                   count_path_volume(&schedule, &profile->path_volume);
    schedule_fini(&schedule);
    plan_set_destroy(set);
    return counted;
}
