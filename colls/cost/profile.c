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

/* Sets each event's start, on links that carry one work area in unit time with no latency, and
 * returns the last end. With `link_free` NULL, a participant's sends do not wait for each other. */
static double play(const struct schedule *schedule, double *starts, double *link_free) {
    double last_end = 0;
    for (int position = 0; position < schedule->event_count; position++) {
        int id = schedule->order[position];
        const struct event *event = &schedule->events[id];
        double end = starts[id];
        if (event->step->kind == STEP_SEND) {
            double *link = link_free ? &link_free[event->plan->rank] : &end;
            *link = end = MAX(end, *link) + run_volume(event->plan, event->step->from);
            starts[event->partner] = MAX(starts[event->partner], end);
        }
        for (int i = 0; i < event->step->dependent_count; i++) {
            double *start = &starts[schedule_dependent(schedule, id, i)];
            *start = MAX(*start, end);
        }
        last_end = MAX(last_end, end);
    }
    return last_end;
}

static int start_compare(const void *left, const void *right, void *context) {
    const double *starts = context;
    int a = *(const int *)left;
    int b = *(const int *)right;
    return starts[a] != starts[b] ? (starts[a] > starts[b]) - (starts[a] < starts[b]) : a - b;
}

/* The first play finds the order in which sends become ready, and the second queues them in it. */
static bool count_path_volume(struct schedule *schedule, double *longest) {
    double *starts = array_create(schedule->event_count + schedule->set->size, sizeof *starts);
    if (!starts)
        return false;
    play(schedule, starts, NULL);
    qsort_r(schedule->order, schedule->event_count, sizeof(int), start_compare, starts);
    *longest = MAX(*longest, play(schedule, starts, starts + schedule->event_count));
    free(starts);
    return true;
}

static bool profile_schedule(struct schedule *schedule, struct profile *profile) {
    struct finding ignored;
    if (!cost_of_schedule(schedule, &profile->busiest, &ignored))
        return false;
    for (int rank = 0; rank < schedule->set->size; rank++)
        profile->reduced = MAX(profile->reduced, reduced_volume(schedule->set->plans[rank]));
    profile->path_volume = profile->busiest.volume;
    return count_path_volume(schedule, &profile->path_volume);
}

bool profile_count(int algorithm, struct team team, struct profile *profile) {
    const struct algorithm_info *info = algorithm_info(algorithm);
    struct finding ignored;
    *profile = (struct profile){0};
    if (team.size > MAX_PROFILED_PARTICIPANTS)
        return false;
    struct plan_set *set = plan_set_create(info->family, info->write, team, &ignored);
    if (!set)
        return false;

    struct schedule schedule;
    bool counted = schedule_init(&schedule, set, &ignored) && profile_schedule(&schedule, profile);
    schedule_fini(&schedule);
    plan_set_destroy(set);
    return counted;
}
