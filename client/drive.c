#include "client/drive.h"

#include "client/pairs/pair_calls.h"
#include "client/pairs/pairs.h"
#include "client/progress.h"
#include "client/watch.h"
#include "proto/patience.h"

#include <sched.h>
#include <signal.h>
#include <string.h>

/* A timer that is due before the scheduler's own makes each sleep a third dearer. So the hook's
 * first run comes later for as long as waits end without it. */
#define IDLE_HOOK_NS NS_PER_MS
#define LONGEST_HOOK_GAP_NS (100 * NS_PER_MS)
/* A hook that comes back sooner than this had nothing to do, and then its runs grow rarer. */
#define BUSY_HOOK_NS (100 * NS_PER_US)
#define HURRIED_SLEEP_NS (NS_PER_MS / 20)
enum { MAX_HOOK_DOUBLINGS = 5 };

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

/* Sleeps unless a last look finds work. */
static void doze(struct job *job, uint32_t sleeper, uint64_t deadline_ns) {
    struct hall *hall = job->premises.hall;
    uint32_t rings = hall_rings(hall);
    hall_announce(hall, sleeper);
    if (progress_job(job, EFFORT_FULL) != OUTCOME_IDLE)
        return;
    deadline_ns = MIN(deadline_ns, job->next_watch_ns);
    job_unlock(job);
    hall_sleep(hall, sleeper, rings, deadline_ns);
    job_lock(job);
    watch_job(job);
}

/* One wait's timing of the hook. All zeros at first. */
struct hook_timer {
    uint64_t due_ns; /* 0 while the wait is moving: then it is not held up by the other library. */
    uint64_t latest_ns; /* What moves may be another thread's calls, so there is a limit. */
    uint64_t gap_ns;
};

/* Returns when the hook is next due. */
static uint64_t run_idle_hook(struct job *job, struct hook_timer *timer) {
    void (*hook)(void *) = job->idle_hook;
    void *context = job->idle_context;
    if (!hook)
        return UINT64_MAX;
    uint64_t now = now_ns();
    if (job->hook_is_hurried) /* Then it runs in each pause. */
        return now + HURRIED_SLEEP_NS;
    if (timer->due_ns == 0) {
        job->hook_doublings = MIN(job->hook_doublings + 1, MAX_HOOK_DOUBLINGS);
        timer->latest_ns = timer->latest_ns ? timer->latest_ns : now + LONGEST_HOOK_GAP_NS;
        timer->due_ns = MIN(now + (IDLE_HOOK_NS << (job->hook_doublings - 1)), timer->latest_ns);
    }
    if (now < timer->due_ns)
        return timer->due_ns;
    job->hook_doublings = 0;
    job_unlock(job);
    hook(context);
    uint64_t gap = now_ns() - now > BUSY_HOOK_NS ? 0 : timer->gap_ns + timer->gap_ns / 2;
    gap = MIN(MAX(gap, IDLE_HOOK_NS), LONGEST_HOOK_GAP_NS);
    job_lock(job);
    *timer = (struct hook_timer){now + gap, now + LONGEST_HOOK_GAP_NS, gap};
    return timer->due_ns;
}

static uint32_t count_on_this_core(const _Atomic int16_t *hints, uint32_t count) {
    int16_t cpu = hall_own_cpu();
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += hall_cpu(&hints[i]) == cpu;
    return found;
}

/* Yielding does not give a lane the core. The scheduler accounts the daemon in another group, and
 * lets ranks that yield go on until they have had as much time as it has. Nor does it part two
 * ranks that share a core while another is idle, as a wake-up does. */
static enum temper choose_temper(const struct job *job) {
    const struct hall *hall = job->premises.hall;
    bool crowded = hall_is_crowded(hall);
    const struct group *group = LIST_FIRST(&job->busy);
    const struct colld_request *request = group ? STAILQ_FIRST(&group->running) : NULL;
    bool waits_far = request
                         ? request != group->unposted && !recipe_is_local(&request->order.recipe)
                         : pair_calls_wait_far(job);
    if (waits_far && (crowded || count_on_this_core(hall->lane_cpus, job->lane_count) > 0))
        return TEMPER_SLEEP;
    if (crowded)
        return TEMPER_YIELD;
    return count_on_this_core(hall->rank_cpus, job->local_ranks) > 1 ? TEMPER_SLEEP : TEMPER_SPIN;
}

static bool pause_unlocked(struct job *job, struct patience *patience) {
    enum temper temper = choose_temper(job);
    void (*hook)(void *) = job->hook_is_hurried ? job->idle_hook : NULL;
    void *context = job->idle_context;
    job_unlock(job);
    if (hook)
        hook(context);
    bool patient = patience_pause(patience, temper);
    job_lock(job);
    return patient;
}

/* A mutex is not fair: without this, a long call would keep other threads out until its end. */
static void let_others_in(struct job *job) {
    if (job->contenders == 0)
        return;
    job_unlock(job);
    while (job->contenders > 0)
        sched_yield();
    job_lock(job);
}

/* With no request to go by, the oldest of a busy group stands for what is waited for. */
static void note_awaited(struct job *job, const struct colld_request *request) {
    if (!request && !LIST_EMPTY(&job->busy))
        request = STAILQ_FIRST(&LIST_FIRST(&job->busy)->running);
    if (!request && !LIST_EMPTY(&job->talking))
        request = TAILQ_FIRST(&LIST_FIRST(&job->talking)->pair_calls);
    if (request)
        job->journal->awaited = request->record;
}

static void drive(struct job *job, bool (*is_over)(const void *subject), const void *subject,
                  const struct colld_request *awaited) {
    struct patience patience = {0};
    struct hook_timer hook_timer = {0};
    job->callers++;
    if (atomic_load(&job->lines.news->listening))
        atomic_store(&job->lines.news->listening, false);
    while (!is_over(subject)) {
        if (progress_job(job, EFFORT_FULL) != OUTCOME_IDLE) {
            patience = (struct patience){0};
            hook_timer.due_ns = 0;
            let_others_in(job);
        } else if (!pause_unlocked(job, &patience)) {
            uint64_t hook_due_ns = run_idle_hook(job, &hook_timer);
            if (is_over(subject))
                break;
            note_awaited(job, awaited);
            doze(job, sleeper_caller(job->local_rank), hook_due_ns);
        }
    }
    job->journal->awaited.began = 0;
    job->callers--;
    if (!LIST_EMPTY(&job->busy) || pairs_are_busy(job) || pairs_are_exposed(job))
        drive_and_return(job);
}

void drive_until(struct job *job, bool (*is_over)(const void *subject), const void *subject) {
    drive(job, is_over, subject, NULL);
}

void drive_for(const struct colld_request *awaited, bool (*is_over)(const void *subject),
               const void *subject) {
    drive(awaited->group->job, is_over, subject, awaited);
}

static bool is_not_running(const void *request) {
    return ((const struct colld_request *)request)->state != REQUEST_RUNNING;
}

void drive_until_finished(const struct colld_request *request) {
    drive_for(request, is_not_running, request);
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

static void park(struct job *job, uint32_t rings) {
    job_unlock(job);
    hall_sleep(job->premises.hall, sleeper_thread(job->local_rank), rings, UINT64_MAX);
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
        park(job, rings);
}

/* It never spins: the application wants the core. */
static void *thread_main(void *argument) {
    struct job *job = argument;
    job_lock(job);
    while (job->thread_state == THREAD_RUNNING) {
        if (job->callers > 0) {
            park(job, hall_rings(job->premises.hall));
        } else if (!needs_driver(job)) {
            stand_by(job);
            let_others_in(job);
        } else if (progress_job(job, EFFORT_FULL) == OUTCOME_IDLE) {
            doze(job, sleeper_thread(job->local_rank), UINT64_MAX);
        } else {
            let_others_in(job);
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

void drive_and_return(struct job *job) {
    listen_for_packets(job);
    hand_over_to_lanes(job);
    bool needed = needs_driver(job);
    if ((needed || pairs_are_exposed(job)) && job->thread_state == THREAD_NONE)
        start_thread(job);
    if (job->callers == 0 && has_heavy_packets(job))
        hall_ring_always(job->premises.hall, sleeper_thread(job->local_rank));
    if (!needed)
        return;

    /* Waking a driver just for it to sleep again is a waste. It is enough to announce it. */
    uint32_t driver =
        job->callers > 0 ? sleeper_caller(job->local_rank) : sleeper_thread(job->local_rank);
    hall_announce(job->premises.hall, driver);
    if (do_light_work(job) == OUTCOME_DECLINED || needs_watching(job))
        hall_ring_always(job->premises.hall, driver);
}

void drive_stop_thread(struct job *job) {
    if (job->thread_state != THREAD_RUNNING)
        return;
    job->thread_state = THREAD_STOPPING;
    hall_ring_always(job->premises.hall, sleeper_thread(job->local_rank));
    job_unlock(job);
    pthread_join(job->thread, NULL);
    job_lock(job);
}
