/* One order in which all participants' steps can finish, even if no send is buffered.
 *
 * A step that can finish stays able to, whatever the others do. So if this order exists, no
 * execution deadlocks; and if no plan has a race, every execution computes what this one does. */
#pragma once

#include "colls/verify/plan_set.h"

enum { NO_EVENT = -1 };

/* A step among those of all participants. A plan's events are consecutive. */
struct event {
    const struct plan *plan;
    const struct step *step;
    int index;   /* Of the step, in its plan. */
    int partner; /* The other end of a message, or NO_EVENT. */
};

struct schedule {
    const struct plan_set *set;
    int event_count;
    struct event *events;
    int *order; /* Each event comes after its prerequisites, and a receive after its send. */
};

/* Each plan must be well formed. Fails on an unmatched message or a deadlock. Call schedule_fini
 * either way. */
bool schedule_init(struct schedule *schedule, const struct plan_set *set, struct finding *finding);
void schedule_fini(struct schedule *schedule);

/* The event of an event's i-th dependent. */
static inline int schedule_dependent(const struct schedule *schedule, int id, int i) {
    const struct event *event = &schedule->events[id];
    return id - event->index + event->step->dependents[i];
}
