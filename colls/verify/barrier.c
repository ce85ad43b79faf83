/* Checks that nobody leaves a barrier before all have entered it. News of an arrival travels along
 * edges and with messages, never against them: a send may be buffered, so its end proves nothing.
 */
#include "colls/verify/bitsets.h"
#include "colls/verify/checks.h"

/* The sets of ranks known to have arrived are by event, and after those by rank. */
static int rank_set(const struct schedule *schedule, int rank) {
    return schedule->event_count + rank;
}

static void spread_news(const struct schedule *schedule, struct bitsets arrived) {
    for (int position = 0; position < schedule->event_count; position++) {
        int id = schedule->order[position];
        const struct event *event = &schedule->events[id];
        bitsets_add(arrived, id, event->plan->rank);
        bitsets_merge(arrived, rank_set(schedule, event->plan->rank), id);
        if (event->step->kind == STEP_SEND)
            bitsets_merge(arrived, event->partner, id);
        for (int i = 0; i < event->step->dependent_count; i++)
            bitsets_merge(arrived, schedule_dependent(schedule, id, i), id);
    }
}

static bool all_know_all(const struct schedule *schedule, struct bitsets arrived,
                         struct finding *finding) {
    for (int rank = 0; rank < schedule->set->size; rank++)
        for (int other = 0; other < schedule->set->size; other++)
            if (other != rank && !bitsets_has(arrived, rank_set(schedule, rank), other))
                return finding_set(finding, VERDICT_LEAVES_EARLY,
                                   "rank %d can leave before rank %d has arrived", rank, other);
    return true;
}

bool check_barrier(const struct schedule *schedule, struct finding *finding) {
    int size = schedule->set->size;
    struct bitsets arrived = bitsets_create(rank_set(schedule, size), size);
    if (!arrived.words)
        return finding_out_of_memory(finding);
    spread_news(schedule, arrived);
    bool ok = all_know_all(schedule, arrived, finding);
    free(arrived.words);
    return ok;
}
