#include "client/deputy.h"

#include "client/drive.h"
#include "client/pairs/pairs.h"
#include "client/progress.h"

#include <signal.h>
#include <string.h>

#define PROMPT_NS (5 * NS_PER_US)
#define LOOK_IN_NS NS_PER_MS
enum { PROMPT_WAITS = 4 };

/* Whether the end of a call must be noticed when it comes, and not only at the next call. */
static bool is_watched(const struct group *group) {
    return group->deadline_ms > 0 || group->job->completion_fd >= 0;
}

static bool needs_watching(const struct job *job) {
    const struct group *group;
    LIST_FOREACH (group, &job->busy, among_busy)
        if (is_watched(group))
            return true;
    LIST_FOREACH (group, &job->talking, among_talking)
        if (is_watched(group))
            return true;
    return false;
}

static bool needs_driver(const struct job *job) {
    const struct group *group;
    LIST_FOREACH (group, &job->busy, among_busy)
        if (group->driven > 0)
            return true;
    return pairs_are_busy(job) || needs_watching(job);
}

static enum outcome do_light_work(struct job *job) {
    enum outcome outcome;
    do
        outcome = progress_job(job, EFFORT_LIGHT);
    while (outcome == OUTCOME_WORKED);
    return outcome;
}

/* This process may have opened up work on a delegated request while the lanes were asleep. */
static void hand_over_to_lanes(struct job *job) {
    if (do_light_work(job) != OUTCOME_DECLINED)
        return;
    struct group *group;
    LIST_FOREACH (group, &job->busy, among_busy)
        if (group->submitted - group->actor.finished > group->driven)
            venue_summon(&group->actor.venue, venue_lane_of(&group->actor.venue, 0));
}

static void park(struct job *job, uint32_t rings, uint64_t deadline_ns) {
    job_unlock(job);
    hall_sleep(job->premises.hall, sleeper_thread(job->local_rank), rings, deadline_ns);
    job_lock(job);
}

/* A window or a pair call needs the thread only for an urgent packet. If it were announced for
 * that, every collective and every small message would wake it. Look for packets after this. Pairs
 * with hall_tell_reader. */
static void listen_for_packets(struct job *job) {
    if (job->callers == 0 && pairs_are_exposed(job) && !atomic_load(&job->lines.news->listening))
        atomic_store(&job->lines.news->listening, true);
}

/* Those that light work has left. Any that have come since are not urgent, or have rung. */
static bool has_heavy_packets(const struct job *job) {
    return pairs_are_exposed(job) && !TAILQ_EMPTY(&job->lines.unread);
}

static void stand_by(struct job *job) {
    uint32_t rings = hall_rings(job->premises.hall);
    listen_for_packets(job);
    hand_over_to_lanes(job);
    if (has_heavy_packets(job) || needs_driver(job))
        pairs_progress(job, EFFORT_FULL);
    else
        park(job, rings, UINT64_MAX);
}

/* A program that waits right after each start gains nothing from the thread, and would pay for
 * waking it. So the thread only looks in now and then, in case the program has changed its ways. */
static bool expects_prompt_wait(const struct job *job) {
    return job->prompt_waits >= PROMPT_WAITS && !pairs_are_exposed(job) && !pairs_are_busy(job) &&
           !needs_watching(job);
}

static void look_in_later(struct job *job) {
    uint64_t waits = job->prompt_waits;
    job->thread_looks_in = true;
    park(job, hall_rings(job->premises.hall), now_ns() + LOOK_IN_NS);
    job->thread_looks_in = false;
    if (job->prompt_waits == waits)
        job->prompt_waits = 0;
}

void deputy_note_start(struct job *job) {
    job->started_ns = now_ns();
}

void deputy_note_wait(struct job *job, bool is_for_request) {
    if (job->started_ns == 0)
        return;
    bool is_prompt = is_for_request && now_ns() - job->started_ns < PROMPT_NS;
    job->prompt_waits = is_prompt ? job->prompt_waits + 1 : 0;
    job->started_ns = 0;
}

/* It never spins: the application wants the core. */
static void *thread_main(void *argument) {
    struct job *job = argument;
    job_lock(job);
    while (job->thread_state == THREAD_RUNNING) {
        if (expects_prompt_wait(job)) {
            look_in_later(job);
        } else if (job->callers > 0) {
            park(job, hall_rings(job->premises.hall), UINT64_MAX);
        } else if (!needs_driver(job)) {
            stand_by(job);
            drive_let_others_in(job);
        } else if (progress_job(job, EFFORT_FULL) == OUTCOME_IDLE) {
            drive_doze(job, sleeper_thread(job->local_rank), UINT64_MAX);
        } else {
            drive_let_others_in(job);
        }
    }
    job_unlock(job);
    return NULL;
}

static void start_thread(struct job *job) {
    /* Signals belong to the application's threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&job->thread, NULL, thread_main, job);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause == 0) {
        pthread_setname_np(job->thread, "colld-client");
        job->thread_state = THREAD_RUNNING;
        return;
    }
    struct error why;
    error_set(&why, COLLD_ERR_RESOURCE,
              "rank %u on %s cannot start a thread for its nonblocking calls (%s); check ulimit -u",
              job->world->rank, group_charter(job->world)->head->host, strerror(cause));
    progress_fail_job(job, &why);
}

void deputy_take_over(struct job *job) {
    listen_for_packets(job);
    hand_over_to_lanes(job);
    bool needed = needs_driver(job);
    if ((needed || pairs_are_exposed(job)) && job->thread_state == THREAD_NONE)
        start_thread(job);
    if (job->callers == 0 && has_heavy_packets(job))
        hall_ring_always(job->premises.hall, sleeper_thread(job->local_rank));
    if (!needed || (job->callers == 0 && job->thread_looks_in && expects_prompt_wait(job)))
        return;

    /* Waking a driver just for it to sleep again is a waste. It is enough to announce it. */
    uint32_t driver =
        job->callers > 0 ? sleeper_caller(job->local_rank) : sleeper_thread(job->local_rank);
    hall_announce(job->premises.hall, driver);
    if (do_light_work(job) == OUTCOME_DECLINED || needs_watching(job))
        hall_ring_always(job->premises.hall, driver);
}

void deputy_stop(struct job *job) {
    if (job->thread_state != THREAD_RUNNING)
        return;
    job->thread_state = THREAD_STOPPING;
    hall_ring_always(job->premises.hall, sleeper_thread(job->local_rank));
    job_unlock(job);
    pthread_join(job->thread, NULL);
    job_lock(job);
}
