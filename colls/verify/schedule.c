#include "colls/verify/schedule.h"

#include "colls/plan/array.h"

static void list_events(struct schedule *schedule, int *first_events) {
    for (int rank = 0; rank < schedule->set->size; rank++) {
        const struct plan *plan = schedule->set->plans[rank];
        first_events[rank] = schedule->event_count;
        for (int i = 0; i < plan->step_count; i++)
            schedule->events[schedule->event_count++] =
                (struct event){plan, &plan->steps[i], i, NO_EVENT};
    }
}

static bool report_unmatched(const struct event *event, struct finding *finding) {
    bool sends = event->step->kind == STEP_SEND;
    return finding_set(finding, VERDICT_UNMATCHED,
                       "rank %d, step %d: rank %d never %s this message", event->plan->rank,
                       event->index, event->step->peer, sends ? "receives" : "sends");
}

static bool match_send(struct schedule *schedule, int id, const int *first_events,
                       struct finding *finding) {
    struct event *send = &schedule->events[id];
    int peer = send->step->peer;
    int index =
        plan_find_receive(schedule->set->plans[peer], send->plan->rank, send->step->ordinal);
    if (index < 0 || schedule->events[first_events[peer] + index].partner != NO_EVENT)
        return report_unmatched(send, finding);

    send->partner = first_events[peer] + index;
    struct event *receive = &schedule->events[send->partner];
    receive->partner = id;
    if (plan_shapes_match(send->plan, send->step->from, receive->plan, receive->step->to))
        return true;
    return finding_set(finding, VERDICT_SHAPES_DIFFER,
                       "rank %d, step %d: sends other blocks than rank %d, step %d receives",
                       send->plan->rank, send->index, peer, index);
}

static bool match_messages(struct schedule *schedule, const int *first_events,
                           struct finding *finding) {
    const struct event *events = schedule->events;
    for (int id = 0; id < schedule->event_count; id++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every event is listed by now. */
        if (events[id].step->kind == STEP_SEND && !match_send(schedule, id, first_events, finding))
            return false;
    for (int id = 0; id < schedule->event_count; id++)
        if (step_has_peer(events[id].step) && events[id].partner == NO_EVENT)
            return report_unmatched(&events[id], finding);
    return true;
}

/* The order doubles as the queue of finished events whose dependents have yet to hear of it. */
struct progress {
    struct schedule *schedule;
    int *waiting; /* By event, for how many prerequisites. */
    int finished;
};

static void finish(struct progress *progress, int id) {
    progress->schedule->order[progress->finished++] = id;
}

/* A message moves once both ends have started. A reducing receive has its buffer from the outset,
 * so only its reduction waits for that. */
static void start(struct progress *progress, int id) {
    const struct event *events = progress->schedule->events;
    int partner = events[id].partner;
    progress->waiting[id] = -1;
    if (partner == NO_EVENT) {
        finish(progress, id);
        return;
    }

    int send = events[id].step->kind == STEP_SEND ? id : partner;
    int receive = events[send].partner;
    bool both_started = progress->waiting[partner] < 0;
    if (events[receive].step->kind == STEP_RECV_REDUCE ? id == send : both_started)
        finish(progress, send);
    if (both_started)
        finish(progress, receive);
}

static bool report_deadlock(const struct progress *progress, struct finding *finding) {
    const struct schedule *schedule = progress->schedule;
    int id = 0;
    while (progress->waiting[id] < 0)
        id++;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every event is listed by now. */
    int rank = schedule->events[id].plan->rank;
    return finding_set(finding, VERDICT_DEADLOCK, "rank %d, step %d: can never start", rank,
                       schedule->events[id].index);
}

static bool find_order(struct progress *progress, struct finding *finding) {
    const struct schedule *schedule = progress->schedule;
    for (int id = 0; id < schedule->event_count; id++)
        progress->waiting[id] = schedule->events[id].step->prerequisites;
    for (int id = 0; id < schedule->event_count; id++)
        if (progress->waiting[id] == 0)
            start(progress, id);

    for (int next = 0; next < progress->finished; next++) {
        int id = schedule->order[next];
        for (int i = 0; i < schedule->events[id].step->dependent_count; i++) {
            int dependent = schedule_dependent(schedule, id, i);
            if (--progress->waiting[dependent] == 0)
                start(progress, dependent);
        }
    }
    return progress->finished == schedule->event_count || report_deadlock(progress, finding);
}

bool schedule_init(struct schedule *schedule, const struct plan_set *set, struct finding *finding) {
    size_t steps = 0;
    for (int rank = 0; rank < set->size; rank++)
        steps += set->plans[rank]->step_count;

    *schedule = (struct schedule){.set = set};
    schedule->events = array_create(steps, sizeof *schedule->events);
    schedule->order = array_create(steps, sizeof *schedule->order);
    int *first_events = array_create(set->size, sizeof *first_events);
    struct progress progress = {schedule, array_create(steps, sizeof(int)), 0};

    bool ok = false;
    if (schedule->events && schedule->order && first_events && progress.waiting) {
        list_events(schedule, first_events);
        ok = match_messages(schedule, first_events, finding) && find_order(&progress, finding);
    } else {
        finding_out_of_memory(finding);
    }
    free(first_events);
    free(progress.waiting);
    return ok;
}

void schedule_fini(struct schedule *schedule) {
    free(schedule->events);
    free(schedule->order);
}
